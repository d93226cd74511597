// The form that takes a report: typed, pasted, dropped, opened or an example.

// A text area slows the whole page with more than this, so a longer paste is held like a file.
const LONGEST_EDITED = 100000;

const explainForm = byId("explain-form", HTMLFormElement);
const reportArea = byId("report", HTMLTextAreaElement);
const filePicker = byId("file", HTMLInputElement);
const explanation = new Result("explain-result");

/**
 * It stands in for the text area, and reaches the core as the bytes that it is.
 * @type {File | null}
 */
let attached = null;

/** @param {number} size */
function sizeText(size) {
    const units = ["bytes", "kB", "MB", "GB"];
    const power = Math.min(units.length - 1, Math.floor((String(size).length - 1) / 3));
    return `${(size / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {File | null} file */
function attach(file) {
    attached = file;
    reportArea.hidden = Boolean(file);
    byId("attachment", HTMLElement).hidden = !file;
    byId("attachment-name", HTMLElement).textContent =
        file && `${file.name} (${sizeText(file.size)})`;
}

/** @param {boolean} reveal whether to go to the answer, or leave the user to add more */
async function explain(reveal) {
    const report = attached || new File([reportArea.value], "the text");
    const answer = await explanation.ask(
        {command: "explain", name: report.name, ...machineOf(explainForm)}, report);
    if (answer && answer.lines.length) // a snapshot has none
        showListing(answer.lines, answer.findings, explanation.place);
    else
        listingCard.hidden = true;
    if (reveal)
        explanation.reveal();
}

/** @param {File | string} report */
function explainInstead(report) {
    if (typeof report === "string" && report.length <= LONGEST_EDITED) {
        attach(null);
        reportArea.value = report;
    } else {
        attach(typeof report === "string" ? new File([report], "the pasted text") : report);
    }
    location.hash = "explain";
    listingCard.hidden = true;
    explain(true);
}

explainForm.addEventListener("submit", event => {
    event.preventDefault();
    explain(true);
});
explainForm.addEventListener("keydown", event => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        explain(true);
    }
});
reportArea.addEventListener("input", event => {
    if (/** @type {InputEvent} */ (event).inputType === "insertFromPaste")
        explain(false);
});

// A paste anywhere but in a one-line field is a report.
document.addEventListener("paste", event => {
    if (event.target instanceof HTMLInputElement || !event.clipboardData)
        return;
    const text = event.clipboardData.getData("text/plain"), file = event.clipboardData.files[0];
    const inArea = event.target === reportArea;
    if (text ? inArea && text.length <= LONGEST_EDITED : !file)
        return;
    event.preventDefault();
    const {value, selectionStart, selectionEnd} = reportArea;
    explainInstead(!text ? file
        : inArea ? value.slice(0, selectionStart) + text + value.slice(selectionEnd) : text);
});

document.addEventListener("dragover", event => {
    event.preventDefault();
    const hasFile = Boolean(event.dataTransfer && event.dataTransfer.types.includes("Files"));
    document.body.classList.toggle("dropping", hasFile);
});
document.addEventListener("dragleave", event => {
    if (!event.relatedTarget)
        document.body.classList.remove("dropping");
});
document.addEventListener("drop", event => {
    document.body.classList.remove("dropping");
    const data = /** @type {DataTransfer} */ (event.dataTransfer);
    const inField = event.target === reportArea || event.target instanceof HTMLInputElement;
    if (inField && !data.files.length)
        return;
    event.preventDefault();
    const report = data.files[0] || data.getData("text/plain");
    if (report)
        explainInstead(report);
});

byId("choose", HTMLElement).addEventListener("click", () => filePicker.click());
filePicker.addEventListener("change", () => {
    if (filePicker.files && filePicker.files.length)
        explainInstead(filePicker.files[0]);
    filePicker.value = ""; // so that choosing it again, once it has grown, is a change
});
byId("detach", HTMLElement).addEventListener("click", () => {
    attach(null);
    explanation.show();
    listingCard.hidden = true;
    reportArea.focus();
});

for (const example of byId("examples", HTMLElement).querySelectorAll("button"))
    example.addEventListener("click", () => {
        explainForm.reset(); // another machine's GPU would change its answer
        explainInstead(String(example.dataset.report));
    });
