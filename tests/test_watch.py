"""`digitlab watch`, with a real browser."""

import http.client
import signal

import psutil
from playwright.sync_api import expect


def test_watch_rebuilds_reloads_survives_and_serves_only_the_report(project, browser):
    project.notebook(
        "01_a", "print('k is', k, open('note.txt').read(), '\\n' * 200)", parameters="k = 1"
    )
    (project.root / "note.txt").write_text("first")
    watch = project.start("watch", "--port", "0", "--no-open")
    try:
        address = watch.stdout.readline().split()[3].rstrip(".")
        page = browser.new_page()
        page.goto(address + "a.html")
        output, notice = page.locator("pre.output"), page.locator("body > pre")
        expect(output).to_contain_text("k is 1 first", timeout=60_000)
        expect.set_options(timeout=60_000)
        page.evaluate("scrollTo(0, 900)")
        project.configure(k=2)
        expect(output).to_contain_text("k is 2")
        page.wait_for_function("scrollY === 900")

        project.configure(k=[2])
        expect(notice).to_contain_text("k must be")
        project.configure(k=2)
        (project.root / "note.txt").unlink()
        expect(notice).to_contain_text("a failed in cell 2: FileNotFoundError")
        expect(output).to_contain_text("k is 2 first")
        (project.root / "note.txt").write_text("second")
        expect(output).to_contain_text("k is 2 second")
        expect(notice).to_be_hidden()
        page.close()

        (listening,) = (
            c for c in psutil.Process(watch.pid).net_connections() if c.status == "LISTEN"
        )
        assert listening.laddr.ip == "127.0.0.1"
        (project.reports / "link.txt").symlink_to(project.root / "note.txt")
        for path, host, status in (
            ("/results/a.json", "localhost", 200),
            ("/results/a.json", "elsewhere.invalid", 404),
            ("/results/a.json", "127.0.0.1.example.test", 404),
            ("/results/a.json", "localhost.example.test:80", 404),
            ("/results/a.json", "a.127.0.0.1", 404),
            ("/../note.txt", "localhost", 404),
            ("/link.txt", "localhost", 404),
            ("/.digitlab/ledger.json", "localhost", 404),
        ):
            connection = http.client.HTTPConnection(*listening.laddr)
            connection.request("GET", path, headers={"Host": host})
            assert connection.getresponse().status == status
        assert "WebSocket" not in project.page("a")
        assert "Choose another" in project.refuse("watch", "--port", listening.laddr.port)
    finally:
        watch.send_signal(signal.SIGINT)
        watch.communicate(timeout=60)
    assert watch.returncode == 0
