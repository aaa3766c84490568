# conda env create --file environment.yml
# requirements.lock pins the versions. Snakemake is not on conda-forge.
name: boostprune
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[test]
