"""`digitlab watch`, with a real browser."""

import http.client
import signal
import time
from contextlib import contextmanager

import psutil
import pytest
from helpers import wait_for
from playwright.sync_api import expect


def test_watch_rebuilds_reloads_survives_and_serves_only_the_report(project, browser):
    project.notebook(
        "01_a",
        "print('k is', k, open('note.txt').read(), '\\n' * 200)",
        parameters="k = 1",
        inputs=None,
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


@contextmanager
def watching(project, port=0):
    watch = project.start("watch", "--port", port, "--no-open")
    try:
        yield watch.stdout.readline().split()[3].rstrip(".")
    finally:
        watch.send_signal(signal.SIGINT)
        watch.communicate(timeout=60)


def shows(project, text):
    wait_for(lambda: (project.reports / "a.html").exists() and text in project.text("a"))


def test_a_save_during_the_first_build_or_after_a_failed_import_is_seen(project):
    hold = "open('.git/read', 'w').close()\nwhile os.path.exists('.git/hold'): time.sleep(0.02)"
    cell = f"import os, time\nfrom deep.er import helper\n{hold}\nprint('got', helper.VALUE)"
    project.notebook("01_a", cell, inputs=None)
    for folder in "deep/er", ".git":  # the watch takes no notice of the second
        (project.root / folder).mkdir(parents=True)
    (helper := project.root / "deep/er/helper.py").write_text("VALUE = 1")
    (project.root / ".git/hold").touch()
    with watching(project):
        wait_for((project.root / ".git/read").exists)
        helper.write_text("VALUE = 2")
        (project.root / ".git/hold").unlink()
        shows(project, "got 2")
        helper.write_text("VALUE = (")
        wait_for((project.root / ".digitlab-cache/failed/a.ipynb").exists)
        helper.write_text("VALUE = 3")
        shows(project, "got 3")


def test_a_declared_file_may_be_saved_during_build_after_build(project):
    wait = "open(f'.git/read-{text}', 'w').close()\n"
    wait += "while not os.path.exists(f'.git/go-{text}'): time.sleep(0.02)"
    project.notebook(
        "01_a",
        f"import os, time\ntext = open('a.txt').read()\n{wait}\nprint('got', text)",
        inputs=["a.txt"],
    )
    (project.root / ".git").mkdir()
    (project.root / ".git/go-2").touch()
    (project.root / "a.txt").write_text("0")
    with watching(project):
        for n in 0, 1:
            wait_for((project.root / f".git/read-{n}").exists)
            (project.root / "a.txt").write_text(str(n + 1))
            (project.root / f".git/go-{n}").touch()
        shows(project, "got 2")


@pytest.mark.parametrize("name", ["'out.csv'", "f'out-{time.time()}.csv'"])
def test_a_notebook_that_writes_a_file_sets_off_no_endless_loop(project, tmp_path_factory, name):
    runs, outside = (tmp_path_factory.mktemp("elsewhere") / file for file in ("runs", "in.txt"))
    outside.write_text("first")
    write = f"open({name}, 'w').write(str(time.time()))\nopen({str(runs)!r}, 'a').write('x')"
    cell = f"import time\n{write}\nprint('got', open({str(outside)!r}).read())"
    project.notebook("01_a", cell, inputs=None)
    project.notebook("02_b", "1", inputs=[str(outside)])
    with watching(project):
        wait_for(lambda: runs.exists() and runs.read_text() == "xx")
        time.sleep(3)
        assert runs.read_text() == "xx"
        outside.write_text("second")  # which is declared, and so is watched out there
        shows(project, "got second")


def test_a_tab_follows_a_restarted_watch_and_keeps_its_code_open(project, browser):
    project.notebook("01_a", "print('k is', k)", parameters="k = 1")
    page = browser.new_page()
    with watching(project) as address:
        shows(project, "k is 1")
        page.goto(address + "a.html")
        page.get_by_role("switch").check()
    expect(page.locator("body > pre")).to_contain_text("has stopped", timeout=60_000)
    project.configure(k=2)
    with watching(project, address.split(":")[-1].strip("/")):
        expect(page.locator("pre.output")).to_contain_text("k is 2", timeout=60_000)
        expect(page.locator(".code pre")).to_be_visible()
        expect(page.get_by_role("switch")).to_be_checked()
    page.close()
