"""medspaCy in its fastest set-up. This runs in medspaCy's own environment, which has no clintemp."""

import json
import sys
import time
from pathlib import Path

import medspacy
from medspacy.ner import TargetRule

if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text())
    nlp = medspacy.load(
        medspacy_enable=["medspacy_target_matcher", "medspacy_context", "medspacy_sectionizer"]
    )
    nlp.add_pipe("sentencizer", first=True)
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, kind) for term, kind in given["terms"]])
    nlp("History: no fever.")
    started = time.process_time()
    mentions = sum(len(note.ents) for note in nlp.pipe(given["texts"]))
    found = {"Seconds": time.process_time() - started, "Mentions": mentions}
    Path(sys.argv[2]).write_text(json.dumps({"medspaCy": found}))
