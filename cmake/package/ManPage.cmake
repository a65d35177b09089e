# Turns a tool's --help into its manual page, so that the two cannot disagree.
#   cmake -Dtool=PROGRAM -Dsummary=TEXT -Dversion=X -Doutput=FILE -P ManPage.cmake
execute_process(COMMAND ${tool} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET tool FILENAME name)
string(TOUPPER ${name} title)

string(REPLACE "\\" "\\e" text "\n${text}")
string(REPLACE "-" "\\-" text "${text}")
string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
string(REGEX REPLACE "\n(usage:|       ) ?(kiln[^\n]*)" "\n.B \\2\n.br" text "${text}")
string(REPLACE "\n.br\n\n" "\n.SH DESCRIPTION\n" text "${text}")
string(REGEX REPLACE "\n\n([^ \n][^\n]*):\n" "\n.SS \\1\n" text "${text}")
# A line indented by two names an option or a command. Its meaning follows a gap, or is indented further.
string(REGEX REPLACE "\n  (([^ \n]+ )*[^ \n]+) *" "\n.TP\n.B \\1\n" text "${text}")
string(REGEX REPLACE "\n+ +" "\n" text "${text}")
string(REGEX REPLACE "\n\n+([^.])" "\n.PP\n\\1" text "${text}")
string(REGEX REPLACE "\n\n+" "\n" text "${text}")

file(WRITE ${output} ".TH ${title} 1 \"\" \"Kiln ${version}\"\n.SH NAME\n${name} \\- ${summary}\n.SH SYNOPSIS${text}"
    ".SH SEE ALSO\nThe manual, in share/doc/kiln of the installation.\n")
