"""The shift study on images: fine-tuned ResNets, trained as in DiWA (Ramé et al., 2022)."""
