"""The review page, in headless Chromium. With SCREENSHOTS=FOLDER, each test leaves its pictures there."""

import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


@pytest.fixture
def page(browser, server):
    """It may load nothing from elsewhere, and break no rule of its own."""
    with browser.new_context(viewport={"width": 1200, "height": 800}, base_url=server.url) as context:
        page, asked, complaints = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
        yield page
        assert all(url.startswith("http://127.0.0.1:") for url in asked) and not complaints


def sign_in(page, server, who, path="/review"):
    page.goto(path)
    page.get_by_label("Your token").wait_for()
    page.wait_for_function("() => document.activeElement.id == 'token'")
    page.keyboard.type(server.site.tokens[who])
    press(page, "Enter")


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def tab_to(page, selector):
    for _ in range(200):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    raise AssertionError(f"the keyboard does not reach {selector}")


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    return page.inner_text("main")


def test_a_hold_is_approved_by_keyboard_alone(page, server, large):
    held = server.ask(large)
    sign_in(page, server, "approver")
    assert "payout 12250.00" in look(page, "queue")
    tab_to(page, f"a[href$='{held['id']}']")
    press(page, "Enter")
    shown = look(page, "hold")
    for part in (
        "12250.00 EUR",
        "within_budget",
        "exact evaluator, Z3",
        "Terms of payment, clause 4",
        "before rounding",
    ):
        assert part in shown
    assert page.locator("svg.plot .failing").count() and "a person must approve" in shown
    page.set_viewport_size({"width": 380, "height": 700})
    look(page, "hold-narrow")
    tab_to(page, "textarea")
    page.keyboard.type("Goods received")
    tab_to(page, "button[value=approve]")
    press(page, "Enter")
    assert "approver approved it" in look(page, "approved") and not page.locator("textarea").count()
    decision = server.get("clerk", f"/v1/decisions/{held['id']}").json()
    assert (decision["answer"], decision["votes"][0]["comment"]) == ("allow", "Goods received")


def test_text_stays_text_and_is_found_in_the_ledger(page, server, large):
    payee = '<img src=x onerror="alert(1)">\u202eACME'
    held, plain = (
        server.ask(large | {"payee": payee}),
        server.ask(large | {"payee": "Mill & Sons", "budget_left": "9000"}),
    )
    sign_in(page, server, "approver", f"/review/decisions/{held['id']}")
    page.fill("textarea", "</textarea><script>alert(1)</script>")
    page.get_by_role("button", name="Reject").click()
    page.wait_for_selector(".state.rejected")
    assert '<img src=x onerror="alert(1)">\\u202eACME' in look(page, "rejected")
    assert not page.locator("img, script").count()
    page.get_by_role("link", name="Ledger", exact=True).click()
    page.get_by_role("searchbox").fill("mill & sons")
    look(page, "ledger")
    press(page, "Enter")
    page.locator("tbody a").click()  # which fails unless there is exactly one
    page.wait_for_selector("pre")
    assert plain["id"] in look(page, "entry")
    page.get_by_role("link", name="Show the request").click()
    page.wait_for_selector(".state.denied")
    assert "the claim fails" in look(page, "denied")


def test_an_approver_sees_every_line_and_what_a_handle_stands_for(page, server):
    files = {"expense.yaml": (server.site.folder / "expense.yaml").read_text()}
    handle = server.post("clerk", "/v1/verify", {"files": files}).json()["report"]["values"]["usual"]["handle"]
    lines = [{"what": f"Taxi {number}", "price": "12.50"} for number in range(15)]
    requests = ({"lines": lines, "allowance": handle}, {"lines": [None, {"what": []}], "odd": {}})
    held, wrong = (server.post("clerk", "/v1/gates/expenses", request).json()["id"] for request in requests)
    sign_in(page, server, "approver", f"/review/decisions/{held}")
    shown = look(page, "lines")
    assert all(part in shown for part in ("Taxi 14", "by handle", "500.00 EUR", "187.50 EUR", "Approve"))
    page.goto(f"/review/decisions/{wrong}")
    assert "the request lacks it" in look(page, "invalid")


def test_those_who_may_not_answer_get_no_form(page, server, large):
    path = f"/review/decisions/{server.ask(large, 'treasurer')['id']}"
    for who, said in (("treasurer", "their own request"), ("auditor", "your role is to read")):
        sign_in(page, server, who, path)
        assert said in page.inner_text("main") and not page.locator("textarea").count()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Your token").wait_for()
    look(page, "sign-in")
    sign_in(page, server, "clerk", path)
    assert "needs the role approver or auditor" in page.inner_text("main")


def test_words_stand_beside_their_readings(page, server, in_words):
    review = server.post("clerk", "/v1/verify", in_words).json()["review"]
    sign_in(page, server, "approver")
    page.locator(f"a[href$='{review}']").click()
    page.wait_for_selector(".beside")
    shown = look(page, "wording")
    assert all(part in shown for part in ("free from 50 USD.", "total is at least 50 USD", "49.99", "drafts differ"))
    words, reading = (page.locator("blockquote").nth(at).bounding_box() for at in (0, 1))
    assert words["y"] == reading["y"] and words["x"] < reading["x"]
    page.get_by_role("button", name="Approve").click()  # with no draft chosen
    page.locator(".draft", has_text="at least 50").get_by_role("radio").check()
    page.keyboard.press("Enter")  # which must not answer
    assert server.get("clerk", f"/v1/reviews/{review}").json()["state"] == "waiting"
    page.get_by_role("button", name="Approve").click()
    assert "total >= 50 USD" in page.inner_text("pre")
    look(page, "wording-approved")


def test_another_site_can_neither_answer_nor_frame_the_page(page, server, large):
    path = f"/review/decisions/{server.ask(large)['id']}"
    sign_in(page, server, "approver", path)
    mark = page.locator("[name=mark]").first.input_value()
    form = f'<form method=post action="{server.url}{path}"><input name=mark value={mark}>'
    form += "<button name=answer value=approve>Go</button></form>"

    class Elsewhere(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(form.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other:  # another port, which the cookie does reach
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        with page.expect_navigation() as answered:
            page.click("button")
        other.shutdown()
    assert (
        answered.value.status == 403 and "frame-ancestors 'none'" in answered.value.headers["content-security-policy"]
    )
    [cookie] = page.context.cookies()
    sent = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    for headers, given in ((sent | {"Origin": server.url}, "wrong"), (sent, mark), (sent | {"Origin": "null"}, mark)):
        assert server.post(None, path, data={"mark": given, "answer": "approve"}, headers=headers).status_code == 403
    longer = re.sub(r"\.1", ".9", sent["Cookie"], count=1)
    assert cookie["httpOnly"] and server.get(None, path, headers={"Cookie": longer}).status_code == 401
    assert server.get("clerk", path.replace("review", "v1")).json()["answer"] == "hold"
