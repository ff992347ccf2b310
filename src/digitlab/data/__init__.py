"""From a path to `Images`, in four steps. `loading.py` runs them, and is the place to start.

1. locate.py    a path            → files
2. decode/      each file         → named arrays, a table, a listing or pictures
3. interpret/   those             → `Contents`: which are the images, and which their labels
4. shape.py     contents, recipe  → pixels from 0 to 1

A build settles the recipe (`recipe.py`), a saved model holds it, and `predict` applies that one.
No step calls an earlier one, or knows which of the two it serves.

Nothing is inferred but from evidence in the file, all of which docs/data.md lists. Where two
readings fit, the file is refused, and the message names the setting that decides.
"""
