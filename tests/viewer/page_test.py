"""The viewer's page, in headless Chromium."""

import json
import math
import os
import re
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from watching import MARKUP, Run, WatchingTest, eventually, main

RED, BLUE, MATCH = [255, 0, 0], [0, 0, 255], [255, 240, 92]

# Returns the centre and the colour of each separate disc on the screen, from the top left to the bottom right.
FIND_DISCS = """
const canvas = document.getElementById('dot-layer');
const {data, width, height} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
const {left, top} = canvas.getBoundingClientRect();
const discs = [];
for (let start = 0; start < width * height; start++) {
  const pixels = [start].filter((pixel) => data[4 * pixel + 3] === 255);
  for (const pixel of pixels) {
    data[4 * pixel + 3] = 0;
    for (const next of [pixel - 1, pixel + 1, pixel - width, pixel + width].filter((each) => data[4 * each + 3] === 255)) {
      data[4 * next + 3] = 0;
      pixels.push(next);
    }
  }
  const mean = (of) => pixels.reduce((sum, pixel) => sum + of(pixel) + 0.5, 0) / pixels.length;
  if (pixels.length > 0) {
    discs.push({x: left + mean((pixel) => pixel % width), y: top + mean((pixel) => Math.floor(pixel / width)),
                colour: [...data.slice(4 * start, 4 * start + 3)]});
  }
}
return discs.sort((a, b) => Math.abs(a.y - b.y) > 3 ? a.y - b.y : a.x - b.x);
"""


class Page(WatchingTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                     "disable-component-update", "disable-sync", "disable-dev-shm-usage"):
            options.add_argument("--" + flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium won't start as root without it.
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertFalse(self.browser.find_elements(By.ID, "injected"))
        self.browser.get("about:blank")
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] not in ("network", "rendering")], [])

    def open(self, run, width=1366, height=768):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500})
        self.browser.get(run.address)
        eventually(lambda: self.drawn_step() is not None)
        return run

    def find(self, selector):
        return eventually(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector))[0]

    def text(self, selector):
        script = "return document.querySelector(arguments[0])?.innerText ?? ''"
        return " ".join(self.browser.execute_script(script, selector).split())

    def expect(self, selector, pattern):
        try:
            return eventually(lambda: re.search(pattern, self.text(selector)))
        except AssertionError:
            self.fail(f"{selector} says {self.text(selector)!r}, and never {pattern!r}")

    def drawn_step(self):
        step = self.find("#stage").get_attribute("data-step")
        return None if step is None else int(step)

    def discs(self, condition=lambda discs: discs):
        return eventually(lambda: condition(discs := self.browser.execute_script(FIND_DISCS)) and discs)

    def click_at(self, disc):
        actions = ActionChains(self.browser)
        actions.w3c_actions.pointer_action.move_to_location(round(disc["x"]), round(disc["y"])).click()
        actions.perform()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def take_steps(self, count):
        wanted = self.drawn_step() + count
        for _ in range(count):
            self.find("#one-step").click()
        eventually(lambda: self.drawn_step() == wanted)

    def search(self, text):
        self.find("#query-tab").click()
        self.find("#query-text").clear()
        self.find("#query-text").send_keys(text, Keys.ENTER)

    def stage_centre(self):
        rect = self.find("#stage").rect
        return rect["x"] + rect["width"] / 2, rect["y"] + rect["height"] / 2

    def test_the_world(self):
        self.open(self.watch(*self.harbour, "--paused"))
        discs = self.discs(lambda discs: len(discs) == 100)
        self.assertEqual([disc["colour"] for disc in discs], [BLUE, RED] * 50)
        self.expect("#legend", re.escape(MARKUP) + r" Moored Water.salt 0 15")
        self.expect("#shown", "^100 entities")

        Select(self.find("#colour")).select_by_value("Sailing.knots")
        self.expect("#legend", "Sailing.knots 1 99 without it")
        coloured = self.discs(lambda discs: discs[0]["colour"] != BLUE)
        self.assertEqual(len({tuple(disc["colour"]) for disc in coloured[::2]}), 1)
        fastest, slowest = coloured[9]["colour"], coloured[91]["colour"]
        self.assertTrue(fastest[0] > 2 * fastest[2] and slowest[2] > 2 * slowest[0])

        Select(self.find("#ground")).select_by_value("Water.depth")
        self.expect("#legend", "Water.depth 15,000 16,519")
        green_at = "const c = document.getElementById('ground-layer'), r = c.getBoundingClientRect();" \
                   "return c.getContext('2d').getImageData(arguments[0].x - r.left, arguments[0].y - r.top, 1, 1).data[1]"
        eventually(lambda: self.browser.execute_script(green_at, discs[35]) > self.browser.execute_script(green_at, discs[85]) > 0)

        ActionChains(self.browser).move_to_element(self.find("#stage")).move_by_offset(5, -5).perform()
        self.expect("#readout", "^Water.depth 15,910$")

        gap = discs[1]["x"] - discs[0]["x"]
        ActionChains(self.browser).drag_and_drop_by_offset(self.find("#stage"), -12, 10).perform()
        self.discs(lambda now: math.dist((now[0]["x"] + 12, now[0]["y"] - 10), (discs[0]["x"], discs[0]["y"])) < 1.5)
        ActionChains(self.browser).scroll_from_origin(
            webdriver.common.actions.wheel_input.ScrollOrigin.from_element(self.find("#stage")), 0, -277).perform()
        self.discs(lambda now: abs(now[2]["x"] - now[1]["x"] - 2 * gap) < 2)
        self.expect("#shown", r"^\d\d of 100 entities")
        self.find("#fit").click()
        self.discs(lambda now: len(now) == 100)

        Select(self.find("#plane")).select_by_value("xz")
        self.discs(lambda now: len(now) == 30)
        Select(self.find("#plane")).select_by_value("xy")
        self.find("#slices").click()
        self.discs(lambda now: len(now) == 33)

    def test_control_and_statistics(self):
        run = self.open(self.watch(*self.harbour, "--paused", "--steps", 1000, "--json", "--save", "h.shoal"))
        self.expect("header", f"harbour ?{re.escape(MARKUP)} paused step 0 of 1,000")
        self.take_steps(3)
        self.expect("#plots", r"Log.miles 2,575")
        self.expect("#plot-step", "at step 3")
        ink = "const c = document.querySelector('figure:not(.flat) canvas');" \
              "return c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 2 && v == 255).length"
        self.assertGreater(self.browser.execute_script(ink), 100)
        self.find("#save").click()
        self.expect("#notice", "Saved step 3 to h.shoal")
        self.assertEqual(self.hash_of(*self.harbour, "--resume", "h.shoal", "--steps", 0), self.hash_of(*self.harbour, "--steps", 3))

        Select(self.find("#pace")).select_by_visible_text("25 steps/s")
        eventually(lambda: run.get("status")["stepSeconds"] > 0)
        self.find("#toggle").click()
        self.expect("#state", "running")
        eventually(lambda: self.drawn_step() > 8)
        self.find("#toggle").click()
        self.expect("#state", "paused")
        step = run.rest()
        eventually(lambda: self.drawn_step() == step)
        self.expect("#plots", "entities 99")

        Select(self.find("#pace")).select_by_visible_text("Full speed")
        self.find("#toggle").click()
        self.expect("#notice", "The run has ended after step 1,000")
        self.assertFalse(self.find("#toggle").is_enabled())
        self.assertEqual(json.loads(run.process.communicate()[0])["hash"], self.hash_of(*self.harbour, "--steps", 1000))

    def test_entities_and_resources(self):
        self.open(self.watch(*self.harbour, "--paused"))
        self.click_at(self.discs()[72])
        self.expect("#inspect", f"#24 .* name {re.escape(MARKUP)}22 .* Position x 20 y 20 z 10 MooredTo.*#2 fee 22")
        self.find("#inspected [data-entity='2']").click()
        self.expect("#inspect", "#2 .* from 49 #4 fee 2 .* and 25 more")

        self.find("#find-id").send_keys("35", Keys.ENTER)
        self.expect("#inspected", "is_leaky true")
        self.find("#follow").click()
        self.take_steps(4)
        self.expect("#inspected", "Position x 32 y 30")
        self.discs(lambda discs: any(math.dist((disc["x"], disc["y"]), self.stage_centre()) < 1.5 and disc["colour"] == RED for disc in discs))
        self.take_steps(1)
        self.expect("#inspected", "gone. This is how it was at step 4.*is_leaky true")

        self.find("[data-resource='harbour::Weather']").click()
        self.expect("#inspected", f"sky {re.escape(MARKUP)} day 5")
        self.take_steps(1)
        self.expect("#inspected", "day 6")
        self.find("[data-resource^='shoal::GridField']").click()
        self.expect("#inspected", "cells 20 × 16 × 4")

    def test_the_query_box(self):
        self.open(self.watch(*self.harbour, "--paused"))
        self.search("Sailing($b).knots > 90, Position($b).x < 51")
        self.expect("#query-answer", r"^3 matches .* #93 .* #95 .* #97 .* Plan estimated actual step .* scan \$b")
        marked = lambda discs: [nth for nth, disc in enumerate(discs) if disc["colour"] == MATCH]
        self.discs(lambda discs: marked(discs) == [1, 3, 5])
        self.take_steps(2)
        self.expect("#query-answer", "^2 matches at step 2")
        self.discs(lambda discs: marked(discs) == [1, 3])
        self.find("#query-answer [data-entity='95']").click()
        self.expect("#inspected", "knots 93")

        self.search("Boat($b), Position($b).y > 80")
        self.expect("#query-answer", re.escape(MARKUP) + "90")
        self.search(f'"{MARKUP}"')
        self.expect("#query-answer", "no component or relation is named " + re.escape(MARKUP))
        self.discs(lambda discs: not marked(discs))

    def test_the_schedule(self):
        self.open(self.watch(*self.harbour, "--paused"))
        self.find("#schedule-tab").click()
        self.expect("#schedule", "No step has been timed")
        self.take_steps(2)
        self.expect("#schedule", "from 2 steps")
        self.assertRegex(self.text("#schedule .group:nth-of-type(2)"), rf"^sail [\d.]+ .?s {re.escape(MARKUP)} [\d.]+ .?s$")
        self.expect("#schedule", f'Not fused: "{re.escape(MARKUP)}" writes Log .* "sink" reads the resource Log sink .* Commands are applied')

    def test_a_built_in_model_as_it_runs(self):
        run = self.open(self.watch(*self.shoal, "predators", "--entities", 80_000, "--threads", 1, "--steps", 10**12))
        self.expect("#shown", "a sample of")
        self.expect("#legend", "Hunter Prey")
        first = self.drawn_step()
        eventually(lambda: self.drawn_step() > first)
        self.expect("#plots figure:not(.flat)", r"\d")
        self.find("#schedule-tab").click()
        self.expect("#schedule", r"from \d+ steps?\. .*[\d.]+ .?s Not fused")
        self.search("Position($a).x < Position($b).x, Position($b).y < Position($c).y")
        self.expect("#query-answer", "^At least .* The search was cut off")
        self.find("#toggle").click()
        self.expect("#state", "paused")
        self.search("Hunter")
        hunters = self.expect("#query-answer", r"^([\d,]+) matches").group(1)
        self.expect("#plots", f"hunters {hunters}")
        self.find("#stage").click()
        self.expect("#inspected", "Position x .* Velocity x")
        self.assertFalse(self.find("#save").is_enabled())
        run.process.kill()
        self.expect("#notice", "has ended, or the connection to it is lost")

    def test_ranks(self):
        run = self.open(self.watch(*self.on_ranks(2, self.shoal), "flock", "--entities", 3000, "--tiles", "3,2", "--steps", 3, "--paused"))
        self.assertFalse(self.find("#query-tab").is_displayed())
        self.expect("#shown", "^3,000 entities")
        self.take_steps(2)
        self.find("#schedule-tab").click()
        self.expect("#schedule", r"2 ranks rank tiles entities .* 6 tiles tile rank entities load")
        tiles = re.findall(r"\(\d, \d\) (\d) (\d+) ([\d.]+)", self.text("#schedule"))
        self.assertEqual(({rank for rank, _, _ in tiles}, sum(int(entities) for _, entities, _ in tiles)), ({"0", "1"}, 3000))
        self.assertAlmostEqual(sum(float(load) for _, _, load in tiles), 6, delta=0.3)
        self.find("#inspect-tab").click()
        for id in (10, 11, 12, 3000):
            self.find("#find-id").clear()
            self.find("#find-id").send_keys(str(id), Keys.ENTER)
            self.expect("#inspect", f"#{id} .* Position x")
        run.finish()

    def test_the_keyboard_alone_on_a_phone_and_with_a_host(self):
        self.open(Run(self.start(*self.harbour, "host")), 390, 800)
        self.expect("#legend", "Boat . Position Sailing")
        self.press(".")
        eventually(lambda: self.drawn_step() == 1)
        eventually(lambda: self.press(Keys.TAB) or self.browser.switch_to.active_element.get_attribute("id") == "stage")
        self.press("+", *[Keys.ARROW_UP] * 12, *[Keys.ARROW_LEFT] * 12, "0", *[Keys.ARROW_DOWN] * 4, *[Keys.ARROW_LEFT] * 4)
        self.discs(lambda discs: len(discs) < 40)
        self.press(Keys.ENTER)
        self.expect("#inspected-name", "^#2$")
        self.press("/", "MooredTo($a, $b)", Keys.ENTER)
        self.expect("#query-answer", "^49 matches")
        ActionChains(self.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).send_keys(Keys.ARROW_RIGHT).perform()
        self.expect("#schedule", "from 1 step")
        self.assertEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 390)
        self.browser.execute_script("document.activeElement.blur()")
        self.press(Keys.SPACE)
        self.expect("#notice", "ended after step 6")

    def test_a_failure_and_a_wrong_secret(self):
        run = self.open(self.watch(*self.harbour, "--paused", "--set", "storm_day=2"))
        self.browser.get(run.address[:-1])
        self.expect("#notice", "lacks the run’s secret")
        self.assertNotIn("harbour", self.text("body"))
        self.browser.get(run.address)
        self.expect("#state", "paused")
        self.find("#toggle").click()
        self.expect("#notice", "failed after step 1: in step 2: .*a storm " + re.escape(MARKUP))


if __name__ == "__main__":
    if shutil.which("chromium") and shutil.which("chromedriver"):
        main()
    print("Skipped, since there is no chromium or no chromedriver")
