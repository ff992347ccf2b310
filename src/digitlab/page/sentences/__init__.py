"""Each section's computed sentences, in a module of its name. Numbers in, Markdown out.

Users' copies of the notebooks call these, so their names and arguments stay as they are.
"""
