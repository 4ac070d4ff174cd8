import pytest

pytest.register_assert_rewrite("study_browser", "study_support")
