# conda env create --file environment.yml
# The dependencies and their bounds are in pyproject.toml. Snakemake is not on conda-forge.
name: boostprune
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --editable .[test]
