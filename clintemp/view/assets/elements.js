// Every string reaches the page as a text node or an attribute's value, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const capital = (text) => text.replace(/^\p{Ll}(?!\p{Lu})/u, (letter) => letter.toUpperCase());
const number = (value) => value.toLocaleString("en");
const conflictSign = () => element("b", { className: "conflict", role: "img", ariaLabel: "conflict" }, "!");

// The first few items, and a button for more.
function growingList(tag, items, render, first, step) {
  const list = element(tag, {});
  const more = element("button", { className: "more", onclick: () => grow(step).focus() });
  function grow(count) {
    const added = items.slice(list.children.length, list.children.length + count).map(render);
    list.append(...added);
    const left = items.length - list.children.length;
    more.hidden = !left;
    more.textContent = moreText(left, step);
    return added[0]?.querySelector("button") ?? added[0];
  }
  grow(first);
  return [list, more];
}

const moreText = (left, step) => (left > step ? `Show ${step} more of ${number(left)}` : `Show ${left} more`);
