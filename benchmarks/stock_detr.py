"""Seconds per photo of stock DETR-R50: `transformers`, eager, with its own 800-pixel resize.

python benchmarks/stock_detr.py PHOTO...    (needs torch, torchvision, timm and transformers)
"""

import sys
import time

import torch
from PIL import Image
from transformers import AutoImageProcessor, DetrForObjectDetection

REPOSITORY = "facebook/detr-resnet-50"


def main(paths: list[str]) -> None:
    processor = AutoImageProcessor.from_pretrained(REPOSITORY)
    model = DetrForObjectDetection.from_pretrained(REPOSITORY).eval()

    def detect(path: str) -> None:
        picture = Image.open(path).convert("RGB")
        with torch.inference_mode():
            outputs = model(**processor(images=picture, return_tensors="pt"))
        processor.post_process_object_detection(outputs, target_sizes=[picture.size[::-1]])

    detect(paths[0])
    start = time.perf_counter()
    for path in paths:
        detect(path)
    print((time.perf_counter() - start) / len(paths))


if __name__ == "__main__":
    main(sys.argv[1:])
