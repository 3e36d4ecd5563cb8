"""`whodoes verbs`."""

from whodoes.cli.options import Vocabulary


def verbs(*, model: str = "default", vocabulary: Vocabulary = "default") -> None:
    """List what a model can say, and which verbs were trained on labels.

    Parameters
    ----------
    model
        default, fast, or a model's folder.
    """
    from whodoes.detector import Detector
    from whodoes.outputs.results import open_results
    from whodoes.outputs.verbs import VERBS, verb_records

    detector = Detector(model, vocabulary=vocabulary)
    with open_results(None, VERBS) as write:
        for record in verb_records(detector.terms, detector.model):
            write(record)
