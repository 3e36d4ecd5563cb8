import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from whodoes import InputError
from whodoes.datasets.tracks import read_tracks, usual_protocol


@pytest.fixture
def lay_out(tmp_path):
    """Writes each path's text, or for a number that many frames in a folder."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            (path.parent if isinstance(content, str) else path).mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content)
            for frame in () if isinstance(content, str) else range(content):
                Image.new("RGB", (64, 48)).save(path / f"{frame + 1:04}.jpg")
        return tmp_path

    return write


def summary(tracks):
    return {one.name: (one.first_frame, np.nan_to_num(one.boxes).tolist()) for one in tracks}


def kitti_lines(name, frames, occluded=0):
    return "".join(
        f"{frame} {name} Car 0 {occluded} 0 10 20 30 40 1 1 1 1 1 1 1\n" for frame in frames
    )


@pytest.mark.parametrize(("layout", "own"), [("otb", "dev"), ("vot", "train"), ("mot", "people")])
def test_real_samples_equal_their_converted_copies(shared, layout, own):
    starts = np.array([one.boxes[:8] for one in read_tracks(shared / f"data/tracking/{own}.jsonl")])
    tracks = read_tracks(shared / "data/formats" / layout)
    assert all(track.video.is_dir() for track in tracks)
    # The copies lack one short track of MOT's.
    for track in tracks[:5]:
        assert np.nanmin(np.abs(starts - track.boxes[:8]).max((1, 2))) < 0.06


def test_the_kitti_sample_is_tracked_and_scored(shared, whodoes_command):
    folder = shared / "data/formats/kitti"
    assert len(read_tracks(folder, "all")) == 7
    assert whodoes_command("track", folder, "--out", "s.jsonl").status == 0
    (report,) = whodoes_command("evaluate", folder, "s.jsonl", "--json").records
    assert (report["protocol"], report["frames_without_result"]) == ("kitti", 0)
    assert report["mean_iou"] > 0.5


def test_otbs_odd_sequences(lay_out):
    files = {
        "David/groundtruth_rect.txt": "2\t3\t4\t5\n0 0 0 0\n",
        "Human4/groundtruth_rect.1.txt": "",
        "Human4/groundtruth_rect.2.txt": "1,1,2,2",
    }
    assert summary(read_tracks(lay_out(files))) == {
        "David": (299, [[1, 2, 5, 7], [0, 0, 0, 0]]),
        "Human4": (0, [[0, 0, 2, 2]]),
    }


def test_got10ks_splits_and_hidden_frames(lay_out, whodoes_command):
    files = {"val/b/cover.label": "8\n0\n3\n", "test/c/groundtruth.txt": "1,2,3,4\n"}
    for split, name in (("train", "a"), ("val", "b"), ("test", "c")):
        files = {f"{split}/{name}/groundtruth.txt": "1,2,3,4\n" * 3} | files
        files |= {f"{split}/list.txt": name, f"{split}/{name}": 3}
    root = lay_out(files)
    assert summary(read_tracks(root)) == {"b": (0, [[1, 2, 4, 6], [0] * 4, [1, 2, 4, 6]])}
    assert [one.name for one in read_tracks(root, training=True)] == ["a"]
    assert (usual_protocol(root), read_tracks(root, "test")[0].end) == ("got-10k", 3)
    outcome = whodoes_command("evaluate", root, root / "val/list.txt", "--split", "test")
    assert "only their first boxes" in outcome.err


def test_lasots_lists_and_flags(lay_out):
    files = {"testing_set.txt": "cat-2\n", "cat/cat-2/out_of_view.txt": "0,1"}
    root = lay_out(files | {f"cat/cat-{n}/groundtruth.txt": "1,2,3,4\n" * 2 for n in (1, 2)})
    assert summary(read_tracks(root)) == {"cat-2": (0, [[1, 2, 4, 6], [0] * 4])}
    assert [one.name for one in read_tracks(root, training=True)] == ["cat-1"]


def test_mot_keeps_the_pedestrians_that_count(lay_out):
    rows = "4,1,2,2,5,5,1,1,1\n2,1,1,1,5,5,1,1,1\n1,2,1,1,5,5,0,1,1\n1,3,1,1,5,5,1,3,1\n"
    root = lay_out({"train/S/gt/gt.txt": rows, "train/S/seqinfo.ini": "[Sequence]\nimDir=x"})
    assert summary(read_tracks(root)) == {"S-1": (1, [[0, 0, 5, 5], [0] * 4, [1, 1, 6, 6]])}
    assert read_tracks(root, "train")[0].video == root / "train/S/x"


def test_kitti_is_cut_as_for_hart(lay_out):
    text = (
        kitti_lines(0, range(500)) + kitti_lines(1, range(390, 440)) + kitti_lines(2, range(500), 2)
    )
    root = lay_out({"training/label_02/0003.txt": text})
    clips = {one.name: len(one.boxes) for one in read_tracks(root)}
    assert clips == {"0003-0@400": 60, "0003-1@400": 40, "0003-0@430": 60, "0003-1@430": 10}
    spans = [(one.first_frame, one.end) for one in read_tracks(root, training=True)]
    assert spans == [(0, 400), (390, 400)]


@given(st.lists(st.sets(st.integers(0, 40)), max_size=3))
def test_kittis_splits_share_no_frame(tmp_path_factory, objects):
    file = tmp_path_factory.getbasetemp() / "kitti/label_02/0000.txt"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(kitti_lines(*one) for one in enumerate([range(30, 50), *objects])))
    train, test = (
        {frame for one in read_tracks(file, split) for frame in range(one.first_frame, one.end)}
        for split in ("train", "test")
    )
    assert train and test and not train & test


def test_kth_gives_harts_mean_iou(lay_out, whodoes_command, write_lines, tmp_path):
    boxes = " 1 11 10 20" * 3
    clips = [
        "2 1 6 1 5 7" + boxes,
        "2 1 6 2 8 9" + boxes[:22],
        "2 1 1 1 1 3" + boxes,
        "11 2 5 1 1 3" + boxes,
    ]
    root = lay_out({"KTHBoundingBoxInfo.txt": "\n".join(["# person scenario", *clips])})
    long, short = read_tracks(root)
    assert summary([long]) == {"person02_walking_d1-1": (4, [[10, 0, 20, 10]] * 3)}
    assert long.video == root / "walking/person02_walking_d1_uncomp.avi"
    assert [one.name for one in read_tracks(root, "person02", training=True)] == [
        "person11_running_d2-1"
    ]
    whole, half = [10, 0, 20, 10], [10, 0, 20, 5]
    results = [
        {"name": long.name, "first_frame": 4, "boxes": [half, whole, whole]},
        {"name": short.name, "first_frame": 7, "boxes": [half, half]},
    ]
    words = "evaluate", root, write_lines("p.jsonl", results), "--protocol", "kth"
    (report,) = whodoes_command(*words, "--json", "--plot", "p.png").records
    assert (report["mean_iou"], report["iou_by_frame"]) == (pytest.approx(2.5 / 3), [0.75, 1])
    assert whodoes_command(*words).out.split()[-1] == "0.833"


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a/groundtruth.txt": "1,2,3,4\n1,2,3\n"}, "groundtruth.txt, line 2: 3 numbers"),
        ({"a/groundtruth.txt": "1,2,3,4\n" * 2, "a": 3}, "2 boxes for 3 frames"),
        ({"gt/gt.txt": "1,1,1,1,5,5\n1,1,1,1,5,5"}, "line 2: this target is in this frame twice"),
        ({"gt/gt.txt": "0,1,1,1,5,5"}, "line 1: 0 is no frame"),
        ({"label_02/0.txt": kitti_lines(0, ["x"])}, "line 1: could not convert"),
        ({"KTHBoundingBoxInfo.txt": "2 1 6 1 5 7 1 2 3 4"}, "line 1: give person"),
        ({"a": 1}, "no tracking data set"),
    ],
)
def test_a_bad_label_is_reported_with_its_line(lay_out, files, problem):
    with pytest.raises(InputError, match=problem):
        read_tracks(lay_out(files))


def test_with_a_box_a_sequence_is_a_folder_of_frames(lay_out, whodoes_command):
    root = lay_out({"a": 2, "a/groundtruth.txt": "1,2,20,20\n" * 2})
    assert whodoes_command("track", root / "a").records[0]["name"] == "a"
    assert whodoes_command("track", root / "a", "--box", "5,5,30,30").records[0]["box"] == [
        5,
        5,
        30,
        30,
    ]
