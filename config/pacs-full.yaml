# DiWA's own setting, for a GPU: all of ResNet-50, on augmented images. It needs 75 GB of disk.
study: pacs-full
shift:
  datasets: [pacs]
  images:
    model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19
    tuned: all
    device: cuda
    single_source: false
    members_per_job: 1
    members: 20
    k: 10
    steps: 5000
    learning_rates: [1.0e-5, 3.0e-5, 5.0e-5]
    schedule: constant
    fisher_images: 4000  # every image of the largest domain
