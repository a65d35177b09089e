"""Print the spans of a trace, after checking that each stream has a name and that its spans are in order."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)["traceEvents"]
named = {event["tid"] for event in events if event["name"] == "thread_name"}
ends = {}
for event in events:
    if event["ph"] == "X":
        track = event["tid"]
        assert track in named and event["ts"] >= ends.get(track, 0) and 0 < event["dur"] < 60e6, event
        ends[track] = event["ts"] + event["dur"]
        print(f"{track} {event['cat']}: {event['name']} {event['args']}")
