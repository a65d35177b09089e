/* Minimax polynomials from Remez's algorithm, with the constant term first. Each comment says what is approximated,
 * and what that adds to the relative error of the result, for float and for double. */
#ifndef KILN_DEVICE_POLYNOMIALS_H
#define KILN_DEVICE_POLYNOMIALS_H

/* (exp(x) - 1 - x) / x^2, for |x| <= log(2) / 2: 2^-26, 2^-61. */
static const float exp_termsf[] = {0x1.fffffep-2f, 0x1.5554aep-3f, 0x1.555678p-5f, 0x1.1229b2p-7f,
                                   0x1.6beb94p-10f};
static const double exp_terms[] = {0x1p-1,
                                   0x1.5555555555559p-3,
                                   0x1.555555555553ep-5,
                                   0x1.111111110f601p-7,
                                   0x1.6c16c16c1f438p-10,
                                   0x1.a01a01b035291p-13,
                                   0x1.a01a017b0d61ap-16,
                                   0x1.71ddf77007841p-19,
                                   0x1.27e536cc95144p-22,
                                   0x1.af6075b0d0aabp-26,
                                   0x1.1ee8f5db9c13p-29};

/* (sinh(x) - x) / x^3 in x^2, for |x| <= 1: 2^-25, 2^-62. */
static const float sinh_termsf[] = {0x1.55559ap-3f, 0x1.10f6fap-7f, 0x1.ab5438p-13f};
static const double sinh_terms[] = {0x1.5555555555556p-3,  0x1.111111111102p-7,   0x1.a01a01a036c6ap-13,
                                    0x1.71de3a3b6a54dp-19, 0x1.ae646f97d5808p-26, 0x1.61171cfade892p-33,
                                    0x1.b5bb7029ee6bep-41};

/* (2 atanh(x) - 2 x) / x^3 in x^2, for |x| <= 3 - sqrt(8): 2^-30, 2^-59. */
static const float log_termsf[] = {0x1.55557ap-1f, 0x1.995ed2p-2f, 0x1.31e132p-2f};
static const double log_terms[] = {0x1.5555555555592p-1, 0x1.999999997fed9p-2, 0x1.24924941e728bp-2,
                                   0x1.c71c520e2f1c9p-3, 0x1.74663e6bd56f4p-3, 0x1.39a1bcfe69983p-3,
                                   0x1.2f05a288b5eefp-3};

/* (2 atanh(x) - 2 x - 2 x^3 / 3) / x^5 in x^2, likewise: 2^-37, 2^-73. */
static const float fine_log_termsf[] = {0x1.999ap-2f, 0x1.24527cp-2f, 0x1.dfa256p-3f};
static const double fine_log_terms[] = {0x1.9999999999996p-2, 0x1.2492492492f52p-2, 0x1.c71c71c59659cp-3,
                                        0x1.745d18297909cp-3, 0x1.3b1364be4139ap-3, 0x1.1120710f3b84bp-3,
                                        0x1.de3d1ce32fcc9p-4, 0x1.eac8aa9e4ecc1p-4};

/* (sin(x) - x) / x^3 in x^2, for |x| <= pi / 4: 2^-28, 2^-58. */
static const float sin_termsf[] = {-0x1.555546p-3f, 0x1.110776p-7f, -0x1.995282p-13f};
static const double sin_terms[] = {-0x1.5555555555549p-3, 0x1.111111110f87cp-7,   -0x1.a01a019c0dbd6p-13,
                                   0x1.71de3571fc994p-19, -0x1.ae5e605ce0a8cp-26, 0x1.5d90fc9c50ff2p-33};

/* (cos(x) - 1) / x^2 in x^2, likewise: 2^-33, 2^-64. */
static const float cos_termsf[] = {-0x1p-1f, 0x1.55554ap-5f, -0x1.6c0c26p-10f, 0x1.99e756p-16f};
static const double cos_terms[] = {-0x1p-1,
                                   0x1.555555555554ap-5,
                                   -0x1.6c16c16c14ep-10,
                                   0x1.a01a019c5c409p-16,
                                   -0x1.27e4f7cd38628p-22,
                                   0x1.1ee9c33ad3a3ep-29,
                                   -0x1.8f99ce8d601d3p-37};

/* (asin(x) - x) / x^3 in x^2, for |x| <= 1 / 2: 2^-28, 2^-56. */
static const float asin_termsf[] = {0x1.5555cap-3f, 0x1.33016ap-4f, 0x1.748a2cp-5f, 0x1.8bb52cp-6f,
                                    0x1.59cc9ep-5f};
static const double asin_terms[] = {0x1.5555555555387p-3, 0x1.333333336f88ap-4,  0x1.6db6db41d3a66p-5,
                                    0x1.f1c72c6d5d77bp-6, 0x1.6e89ef7900c28p-6,  0x1.1c6c27c2d4d01p-6,
                                    0x1.c6f87dfd57a82p-7, 0x1.8ee4a150070adp-7,  0x1.aab3f6285bbdfp-8,
                                    0x1.40b19c4eebd93p-6, -0x1.0af44cddf177bp-6, 0x1.05ce21f59b05bp-5};

/* (atan(x) - x) / x^3 in x^2, for |x| <= 1: 2^-26, 2^-56. */
static const float atan_termsf[] = {-0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a9cp-3f, 0x1.b4df44p-4f,
                                    -0x1.3552d4p-4f, 0x1.61f516p-5f, -0x1.0c21c4p-6f, 0x1.7ebe6cp-9f};
static const double atan_terms[] = {
    -0x1.5555555555526p-2, 0x1.99999999955b3p-3,  -0x1.249249237f377p-3,  0x1.c71c717fbe02dp-4,
    -0x1.745d11ac622c6p-4, 0x1.3b13667606a21p-4,  -0x1.110e4f8fc25ecp-4,  0x1.e1bb8da0ebb6p-5,
    -0x1.ae5de7504e034p-5, 0x1.82d891a4500a2p-5,  -0x1.599cd3a06f8d9p-5,  0x1.2c1d16c3809b7p-5,
    -0x1.e9ba348367fbp-6,  0x1.67e270bdc4bfap-6,  -0x1.c6cdcd149e4c7p-7,  0x1.d682d2884a8b1p-8,
    -0x1.78d3913400b84p-9, 0x1.b1c810cc3248ap-11, -0x1.3d1b567b9dc98p-13, 0x1.b8388badd889p-17};

/* (erf(x) - x) / x in x^2, for |x| <= 1: 2^-28, 2^-56. */
static const float erf_termsf[] = {0x1.06eba8p-3f, -0x1.81274p-2f,   0x1.ce2d5p-4f,  -0x1.b7fe88p-6f,
                                   0x1.542dccp-8f, -0x1.a5090cp-11f, 0x1.4c2ec2p-14f};
static const double erf_terms[] = {0x1.06eba8214db68p-3,   -0x1.812746b03799cp-2,  0x1.ce2f21a03f785p-4,
                                   -0x1.b82ce311a2c2cp-6,  0x1.565bccedc7d0cp-8,   -0x1.c02dae87296cap-11,
                                   0x1.f9a291b44156bp-14,  -0x1.f4c7db5ca9f3bp-17, 0x1.b967e5ce5599cp-20,
                                   -0x1.5b7635c4ca3e7p-23, 0x1.d33d86513ffcap-27,  -0x1.a04fff41fd0fcp-31};

/* (1 + 2 x) exp(x^2) erfc(x) - 1 in (x - 3) / (x + 3), from 0 to where erfc vanishes: 2^-24, 2^-54. */
static const float erfc_termsf[] = {0x1.03148ep-2f,  -0x1.15c08p-3f,  -0x1.85a934p-5f, 0x1.098232p-3f,
                                    -0x1.e852dep-4f, 0x1.17fdp-4f,    -0x1.8992aep-6f, 0x1.22e21ap-9f,
                                    0x1.249bd8p-9f,  -0x1.59163ep-13f};
static const double erfc_terms[] = {
    0x1.03148b5f9261dp-2,  -0x1.15c084bb9e8ddp-3,  -0x1.85a15c58aa535p-5,  0x1.098366a5b3d11p-3,
    -0x1.e88b803a4a3cbp-4, 0x1.17ca2878193c4p-4,   -0x1.8574c40b6c283p-6,  0x1.4b884df7676ebp-9,
    0x1.ef1bdcf7f707dp-10, -0x1.98db46f566dacp-11, -0x1.b9124d3761a9cp-14, 0x1.0659682a899b1p-13,
    0x1.4c187496664a2p-18, -0x1.5126561d8c5bap-16, -0x1.871108124ce47p-21, 0x1.d0aa6bee4c9f8p-19,
    0x1.77859370b483cp-22, -0x1.43749f9e9b247p-21, -0x1.19ad730220fp-23,   0x1.82ccae2829907p-24,
    0x1.1715db495ae1bp-25, -0x1.111ef8eb09faep-27, -0x1.113826bed0e13p-28};

/* lgamma(2 + x) / x, for |x| <= 1 / 2: 2^-24, 2^-54. */
static const float lgamma_termsf[] = {0x1.b0ee6p-2f,    0x1.4a34ccp-2f,  -0x1.13dfecp-4f,
                                      0x1.51357ep-6f,   -0x1.e42476p-8f, 0x1.795d2p-9f,
                                      -0x1.34c3aap-10f, 0x1.2abffcp-11f, -0x1.1af57p-12f};
static const double lgamma_terms[] = {
    0x1.b0ee6072093cep-2,   0x1.4a34cc4a60fa7p-2,  -0x1.13e001a557616p-4,  0x1.51322ac7d8009p-6,
    -0x1.e404fc21888c1p-8,  0x1.7add6eae55969p-9,  -0x1.38ac5c309bbbap-10, 0x1.0b36af367dfeep-11,
    -0x1.d3fd49441578dp-13, 0x1.a127dc2889f28p-14, -0x1.78defd941a79dp-15, 0x1.5806f51619488p-16,
    -0x1.3ca941f79fc75p-17, 0x1.263ea79fca7b5p-18, -0x1.131cd690ff662p-19, 0x1.ee178a2e4f9a1p-21,
    -0x1.c307ca1198ed4p-22, 0x1.2b071566714e7p-22, -0x1.33b35cdcac36bp-23};

/* x (lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2) in 1 / x^2, for x >= 8: 2^-29, 2^-59. */
static const float stirling_termsf[] = {0x1.555546p-4f, -0x1.6a1b3p-9f};
static const double stirling_terms[] = {0x1.5555555555545p-4,  -0x1.6c16c16b2d277p-9, 0x1.a019fa34787efp-11,
                                        -0x1.380d07138dffp-11, 0x1.b68cc3d7cc297p-11, -0x1.ac3e9dae23fcap-10};

#endif
