import pytest
import torch
import transformers

import whodoes


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    """A tiny YOLOS whose two queries see a person and a forklift in any picture."""
    folder = tmp_path_factory.mktemp("yolos")
    shape = {"hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1}
    config = transformers.YolosConfig(
        **shape,
        num_detection_tokens=2,
        use_mid_position_embeddings=False,
        id2label={0: "Person", 1: "forklift"},
    )
    network = transformers.YolosForObjectDetection(config).requires_grad_(False)
    network.vit.embeddings.position_embeddings.zero_()
    network.vit.embeddings.detection_tokens[0] = torch.tensor([[1.0, 0, -1, 0], [0, 1, 0, -1]])
    boxes = torch.tensor([[0.5, 0.5, 0.9, 0.9], [0.5, 0.8, 0.4, 0.2]])
    for head, answers in (
        (network.class_labels_classifier, 9 * torch.eye(2, 3)),
        (network.bbox_predictor, boxes.logit()),
    ):
        for layer in head.layers:
            layer.weight.copy_(torch.eye(*layer.weight.shape))
            layer.bias.zero_()
        head.layers[-1].weight[:, :2] = answers.T / 2**0.5
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "YolosImageProcessor"}'
    )
    return folder


def test_its_boxes_and_classes_are_used(whodoes_command, detector, portrait_path):
    outcome = whodoes_command("detect", portrait_path, "--detector", detector, "--min-score", 0)
    (record,) = outcome.records
    assert [one["label"] for one in record["boxes"]] == ["person", "forklift"]
    assert record["boxes"][1]["box"] == pytest.approx([153.6, 420, 358.4, 540], abs=0.1)
    assert any(link["object"] == 1 for link in record["interactions"])


def test_a_model_that_reads_detr_refuses_it(detector):
    with pytest.raises(whodoes.UsageError, match="reads DETR's features"):
        whodoes.Detector("fast", detector=detector)


def test_a_folder_without_a_detector_gets_one_line(whodoes_command, portrait_path, tmp_path):
    outcome = whodoes_command("detect", portrait_path, "--detector", tmp_path)
    assert (outcome.status, outcome.err.count("\n")) == (3, 1)
