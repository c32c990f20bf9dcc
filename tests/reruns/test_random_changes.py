"""benchmarks/reruns.py does the same for longer, with more jobs and with kills."""

from random_changes import ChangingStudy


def test_after_changes_in_random_order_the_results_are_a_fresh_runs(tmp_path):
    study = ChangingStudy(tmp_path, seed=0, sections=["weather", "region"])
    study.run()
    study.change(4)
    study.run("read_wells")
    study.change(len(study.changes))
    assert study.assert_as_fresh() > 8
