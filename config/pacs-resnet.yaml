# The last stage of a small ResNet on small images. It is far less accurate than config/pacs.yaml.
study: pacs-resnet
shift:
  datasets: [pacs]
  images:
    model: microsoft/resnet-18@65a5785d9156231087c481e0c7dd33a5ff6f7e3e
    tuned: last_block
    size: 96
    single_source: false
    members_per_job: 1
    steps: 60
    batch: 16
    learning_rates: [1.0e-4, 2.0e-4, 3.0e-4]
