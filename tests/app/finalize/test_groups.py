from autoresearch_app.finalize import groups


def grouped(*changes):
    found = ()
    for number, paths in enumerate(changes, 1):
        found = groups.join(found, number, frozenset(paths.split()))
    return found


def members(found):
    return sorted(group.members for group in found)


def test_a_later_change_unites_the_groups_it_touches():
    assert members(grouped("a", "b", "c", "a d", "d b")) == [(1, 2, 4, 5), (3,)]


def test_a_file_shares_with_a_folder_of_its_name_in_either_order():
    assert members(grouped("src/a", "src/a/b/c", "src/x/y", "src/x")) == [(1, 2), (3, 4)]


def test_neighbours_and_similar_names_share_nothing():
    assert len(grouped("src/a", "src/b", "src/a.py", "src/ab/c")) == 4


def test_a_group_that_cancels_out_gets_no_branch():
    assert members(groups.worth_a_branch(grouped("a", "b", "a", ""), frozenset("b"))) == [(2,)]


def test_the_smallest_groups_are_united_when_there_are_too_many():
    files = "abcdefghijkl"
    found = groups.worth_a_branch(grouped(*files, "l"), frozenset(files))
    assert [group.members for group in found] == [*((n,) for n in range(1, 9)), (9, 10, 11), (12, 13)]


def test_paths_that_two_parts_change_are_contested():
    assert groups.changed_twice(map(frozenset, [{"a", "b"}, {"c"}, {"b", "c/d"}])) == ["b", "c"]
