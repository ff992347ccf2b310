# micromamba create -f environment.yml, or the same with conda env create.
name: digitlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  # The same pinned libraries as make installs. conda-forge's own builds of them come later.
  - pip:
      - -r requirements-dev.txt
      - -e .
