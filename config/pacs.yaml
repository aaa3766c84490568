# The published run on PACS: `snakemake --cores 2 shift --configfile config/pacs.yaml`.
# It uses the defaults of `shift.images`, in config/shift.yaml.
study: pacs
shift:
  datasets: [pacs]
