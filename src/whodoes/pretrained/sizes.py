"""What an ImageNet backbone takes and gives. Importing this needs no PyTorch."""

# It sees the photo stretched to this side, and gives a cell for this many pixels.
BACKBONE_SIDE, BACKBONE_STRIDE = 400, 16
