// Finding and making elements, and the clipboard.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
    const found = document.getElementById(id);
    if (!(found instanceof type))
        throw new Error(`the page has no ${type.name} called ${id}`);
    return found;
}

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className)
        made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...(Node | string)} children
 */
function button(className, action, ...children) {
    const made = element("button", className, ...children);
    made.type = "button";
    made.addEventListener("click", action);
    return made;
}

/**
 * Has a screen reader say it.
 * @param {string} words
 */
function announce(words) {
    byId("status", HTMLElement).textContent = words;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
function fieldOf(form, name) {
    return String(new FormData(form).get(name)).trim();
}

/**
 * @param {HTMLFormElement} form
 * @returns {MachineFields}
 */
function machineOf(form) {
    const gpus = [fieldOf(form, "gpu")].filter(Boolean);
    return {gpus, driver: fieldOf(form, "driver")};
}

/**
 * Returns whether it worked.
 * @param {string} text
 */
async function copy(text) {
    try {
        await navigator.clipboard.writeText(text);
        return true;
    } catch {
        // A page that is served without TLS has only the older way.
        const supply = (/** @type {ClipboardEvent} */ event) => {
            /** @type {DataTransfer} */ (event.clipboardData).setData("text/plain", text);
            event.preventDefault();
        };
        document.addEventListener("copy", supply);
        const copied = document.execCommand("copy");
        document.removeEventListener("copy", supply);
        return copied;
    }
}

/**
 * @param {string} label
 * @param {string} text
 */
function copyButton(label, text) {
    const made = button("", async () => {
        made.textContent = await copy(text) ? "Copied" : "Not allowed to copy";
        announce(made.textContent);
        setTimeout(() => made.textContent = label, 1800);
    }, label);
    return made;
}
