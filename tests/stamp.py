"""`make stamp`: record in each of the report's notebooks that its code is as shipped."""

import json
from pathlib import Path

from digitlab.runner.project import find_sections

for section in find_sections(Path(__file__).parents[1]):
    if section.built_in:
        notebook = json.loads(section.text)
        notebook["metadata"]["digitlab"]["shipped"] = section.code_checksum
        text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
        section.path.write_bytes(text.encode())
