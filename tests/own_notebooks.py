"""Notebooks that are quick to build, and hold all that is awkward to show or to join."""

from nbformat.v4 import new_markdown_cell as markdown
from sklearn.datasets import load_digits

CLASSES = "FIRST-OF-THE-THREE", "SECOND-OF-THE-THREE", "THIRD-OF-THE-THREE"
TEXT = "Words that fill the page. " * 60
TABLES = """
import numpy as np, pandas as pd, statsmodels.api as sm
from digitlab import page
values = np.random.default_rng(0).normal(size=(60, 25))
frame = pd.DataFrame(values, columns=[f"α{i}" for i in range(25)])
page.table(frame, "long", "Long and wide.")
page.table(frame.iloc[:30, :2], "short", "Thirty rows.")
sm.OLS(frame.α0, np.random.default_rng(1).normal(size=(60, 40))).fit().summary()
"""
PLOTS = """
import matplotlib.pyplot as plt
from digitlab import page
page.figure(plt.subplots()[1].plot([1, 2])[0], caption="A line, with <b> & α. " + "And more. " * 20)
plt.plot([2, 1]);
"""
SOLUTION = """<details class="solution"><summary>Solution</summary>

It takes $x^2$, and `one` line:

```python
for price in "$5", "$6": print("a | b", price, "and so on, to far beyond the edge of a phone")
```

</details>"""


def write(project):
    frame = load_digits(as_frame=True).frame.query("target < 3")[:60]
    frame = frame.assign(target=[CLASSES[label] for label in frame.target])
    frame.to_csv(project.root / "three.csv", index=False)
    project.configure(dataset="three.csv", k=CLASSES[0])
    project.notebook(
        "01_tables",
        markdown(
            f"# Tables\n\n## Shared heading\n\n[Onward](02_plots.ipynb#Shared-heading) {TEXT}"
        ),
        TABLES,
        markdown(f"## Contents\n\n{TEXT}\n\n{TEXT}"),
        parameters="k = 3\ndataset = 'mnist'",
    )
    project.notebook(
        "02_plots",
        markdown("# Plots\n\n[Down](#shared-heading) [Back](01_tables.ipynb#contents)"),
        PLOTS,
        markdown('## Shared heading\n\n## Shared heading\n\n`<a id="top" href="tables.html">`'),
        markdown("## Exercises\n\n**1. Title.** Print two prices."),
        markdown(SOLUTION, metadata={"tags": ["solution"]}),
    )
