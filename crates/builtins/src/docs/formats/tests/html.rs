use super::*;

#[test]
fn a_page_gives_what_it_shows() {
    let page = r##"<!doctype html><title>Ops &amp;
        more</title><style>p { x: y }</style><script src="a"/><script>if (a < b) c("<p>no")</script>
        <nav><nav>menu</nav>menu</nav><h1>Disks<a href="#">¶</a></h1><!-- note --><svg><title>icon</title></svg>
        <p>Free   <b>sp</b>ace&nbsp;&lt; 5%<br>is low<h2>Ports</h2>
        <table><tr><th>Name<th>Note<th>Port<tr><td><p>redis</p><td><td>6379</table>
        <ul><li>one<li>two</ul><pre>a
  b</pre>"##;
    let found = document(Format::Html, page);
    let expected = [
        ("Disks", "Disks\n\nFree space < 5%\nis low"),
        ("Disks > Ports", "Ports\n\n| Name | Note | Port\n| redis | | 6379\n\n- one\n- two\n\na\n  b"),
    ];
    assert_eq!(sections(&found), expected);
    assert_eq!((found.title.as_deref(), found.chunks[0].lines), (Some("Ops & more"), None));
}

#[test]
fn a_table_that_lays_out_the_page_keeps_its_sections() {
    let found = document(Format::Html, "<table><tr><td><h1>A</h1><p>one<p>two<h1>B</h1>three</table>");
    assert_eq!(sections(&found), [("A", "A\n\none\n\ntwo"), ("B", "B\n\nthree")]);
    assert_eq!(found.title.as_deref(), Some("A"));
}

#[test]
fn nesting_of_any_depth_is_read() {
    assert_eq!(sections(&document(Format::Html, &("<div>".repeat(50_000) + "deep"))), [("", "deep")]);
}
