from autoresearch_app.run.records import MESSAGE_BYTES, Commit


def commit(message):
    return Commit(sha="c", tree="t", parents=(), message=message)


def test_a_message_saved_on_windows_reads_the_same():
    message = "Zähle schneller\n\nHypothesis: one\n  pass\n"
    assert commit(message.replace("\n", "\r\n")) == commit(message)


def test_only_the_start_of_a_huge_message_is_kept():
    huge = commit("Subject\n\nIdea: less\n" + "é" * 5_000_000)
    assert (huge.subject, huge.trailers) == ("Subject", [("Idea", "less")])
    assert len(huge.message.encode()) <= MESSAGE_BYTES
    assert Commit.model_validate_json(huge.model_dump_json()) == huge
