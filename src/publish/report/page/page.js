// Lists, filters and opens the instances. All data goes into the page as text, never as markup.
"use strict";

/**
 * @typedef {{title: string, text: string, findings?: string[]}} Log
 * @typedef {{type: string, mutator: string, description: string, fix: string, runs: Log[]}} Fault
 * @typedef {{type?: string, line?: number | number[], command?: string, description?: string, fix?: string}} Claim
 * @typedef {{agent: string, passed: boolean, errors: Claim[], script: string, runs: Log[], steps: Log[]}} Attempt
 * @typedef {{id: string, repo: string, split: string, diff: string, faults: {id: string, line: number | null}[], attempts: Attempt[]}} Instance
 */

(function () {
  const PAGE_SIZE = 100;

  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  /** @type {{faults: Record<string, Fault>, instances: Instance[]}} */
  const data = JSON.parse(byId("data").textContent || "");
  const form = /** @type {HTMLFormElement} */ (byId("filters"));
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

  /**
   * @param {string} tag
   * @param {(Node | string)[]} children
   */
  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  /** @param {Instance} instance */
  const faultsOf = (instance) => instance.faults.map(({ id }) => data.faults[id]);

  /** @param {Attempt} attempt */
  const findingsOf = (attempt) => attempt.steps.flatMap((step) => step.findings || []).map((finding) => finding.split(":")[0]);

  /** @type {Record<string, (instance: Instance) => string[]>} */
  const facets = {
    repo: (instance) => [instance.repo],
    type: (instance) => (instance.faults.length ? faultsOf(instance).map((fault) => fault.type) : ["clean control"]),
    split: (instance) => [instance.split].filter(Boolean),
    result: (instance) =>
      instance.attempts.flatMap((attempt) => [attempt.passed ? "passed" : "failed", ...findingsOf(attempt)].map((result) => `${attempt.agent}: ${result}`)),
  };

  /** @param {string} text */
  const block = (text) => (text ? [element("pre", text)] : []);

  /** @param {Log} log */
  function folded(log) {
    const title = [log.title, ...(log.findings || []).map((finding) => element("mark", finding))];
    return log.text ? element("details", element("summary", ...title), ...block(log.text)) : element("p", ...title);
  }

  /** @param {string} diff */
  function diffView(diff) {
    const lines = diff.trimEnd().split(/\r?\n/).slice(2);
    return element("pre", ...lines.map((line) => element(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span", line)));
  }

  /** @param {Attempt} attempt */
  function attemptView(attempt) {
    const claims = attempt.errors.flatMap((claim) => {
      const place = claim.line === undefined ? claim.command || "no place" : `line ${claim.line}`;
      return [element("p", `${claim.type || "No type"}, ${place}: ${claim.description || ""}`), ...block(claim.fix || "")];
    });
    const script = attempt.script ? [folded({ title: "its script", text: attempt.script })] : [];
    const steps = attempt.steps.length ? [element("h5", "Trajectory"), element("ol", ...attempt.steps.map((step) => element("li", folded(step))))] : [];
    return [element("h4", `${attempt.agent}: ${attempt.passed ? "passed" : "failed"}`), ...claims, ...script, ...attempt.runs.map(folded), ...steps];
  }

  /** @param {Instance} instance */
  function instanceView(instance) {
    const faults = instance.faults.flatMap(({ id, line }) => {
      const fault = data.faults[id];
      const title = `${fault.type} by ${fault.mutator}${line === null ? "" : `, line ${line}`}`;
      return [element("h4", title), element("p", fault.description), ...block(fault.fix), ...fault.runs.map(folded)];
    });
    return [...(instance.diff ? [diffView(instance.diff)] : []), ...faults, ...instance.attempts.flatMap(attemptView)];
  }

  /**
   * @param {HTMLElement} details
   * @param {Instance} instance
   */
  function fill(details, instance) {
    if (details.childElementCount === 1) {
      details.append(...instanceView(instance));
    }
  }

  /** @param {Instance} instance */
  function row(instance) {
    const labels = element("span", faultsOf(instance).map((fault) => `${fault.type} ${fault.mutator}`).join(", ") || "clean control");
    labels.className = "faint";
    const details = element("details", element("summary", element("code", instance.id), ` ${instance.repo} `, labels));
    details.className = "card";
    details.addEventListener("toggle", () => fill(details, instance));
    return details;
  }

  /** @type {Instance[]} */
  let matching = [];

  function showMore() {
    const list = byId("list");
    list.append(...matching.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(row));
    byId("more").hidden = list.childElementCount === matching.length;
  }

  /** @param {Instance[]} instances */
  function show(instances) {
    matching = instances;
    byId("count").textContent = `${matching.length} of ${data.instances.length} instances`;
    byId("list").replaceChildren();
    showMore();
  }

  /**
   * So that the keyboard goes on from there.
   * @param {number} index
   */
  function focusRow(index) {
    /** @type {HTMLElement} */ (byId("list").children[index].firstElementChild).focus();
  }

  function filter() {
    const words = field("words").value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = Object.keys(facets).map((name) => [name, field(name).value]).filter(([, value]) => value);
    const matches = data.instances.filter((instance) => {
      const labels = faultsOf(instance).map((fault) => `${fault.type} ${fault.mutator} ${fault.description}`);
      const text = words.length ? [instance.id, instance.repo, instance.diff, ...labels].join(" ").toLowerCase() : "";
      return words.every((word) => text.includes(word)) && chosen.every(([name, value]) => facets[name](instance).includes(value));
    });
    show(matches);
  }

  for (const [name, valuesOf] of Object.entries(facets)) {
    const values = [...new Set(data.instances.flatMap(valuesOf))].sort();
    field(name).append(...values.map((value) => new Option(value, value)));
    /** @type {HTMLElement} */ (field(name).parentElement).hidden = values.length === 0;
  }
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => {
    const shown = byId("list").childElementCount;
    showMore();
    focusRow(shown);
  });

  // An address that ends in an instance's id opens that instance.
  function followLink() {
    const linked = data.instances.find((instance) => `#${encodeURIComponent(instance.id)}` === location.hash);
    if (linked) {
      form.reset();
      field("words").value = linked.id;
      // Its id may be a part of others.
      show([linked]);
      const opened = /** @type {HTMLDetailsElement} */ (byId("list").firstElementChild);
      // Now, or the page is too short to scroll to it.
      fill(opened, linked);
      opened.open = true;
      focusRow(0);
      opened.scrollIntoView();
    }
  }

  addEventListener("hashchange", followLink);
  filter();
  followLink();
})();
