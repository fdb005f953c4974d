from evalgate.report.annotations import annotation


def test_text_stays_inside_one_command():
    line = annotation("error", "100%\n::add-mask::x ##[group]", file="a\\b,c:d.md", line=3, title="T\n")
    assert line == "::error file=a/b%2Cc%3Ad.md,line=3,title=T%0A::100%25%0A: :add-mask::x ## [group]"


def test_a_bare_message():
    assert annotation("notice", "Done", line=3) == "::notice::Done"
