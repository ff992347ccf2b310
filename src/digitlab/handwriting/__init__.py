"""From a picture of handwriting to images like MNIST's. Arrays in, arrays out.

1. ink.py          a picture  → ink, without the paper, its shadows or the table under it
2. printed.py      that       → the same without ruled lines and boxes
3. grouping.py     its marks  → characters, line by line
4. preparation.py  each one   → an image. It runs these steps, and is the place to start.

pairs.py learns to tell such an image of one character from one of two that touch.
"""
