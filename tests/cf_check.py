"""The IOOS compliance checker's CF 1.8 suite, which runs offline."""

from compliance_checker.base import BaseCheck
from compliance_checker.cf.cf import CF1_8Check
from compliance_checker.suite import CheckSuite


def cf_complaints(path, weight=BaseCheck.MEDIUM):
    """The checker's errors and warnings; errors alone with a `weight` of `BaseCheck.HIGH`."""
    suite = CheckSuite()
    suite.checkers = {"cf": CF1_8Check}
    with suite.load_dataset(str(path)) as dataset:
        groups, crashes = suite.run_all(dataset, ["cf"])["cf"]
    assert not crashes
    failed = [group for group in groups if group.weight >= weight and group.value[0] < group.value[1]]
    # Series are on (time, well), as pandas and most users have them. CF only recommends the other order.
    return [text for group in failed for text in group.msgs if "not in the recommended order" not in text]
