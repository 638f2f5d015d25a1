// What the cassette holds of one frame's document, and safe ways to read a node.
// The files in this folder share one scope, in an isolated world that the page cannot see.

const doc = document;
const [INSERT, REMOVE, TEXT, ELEMENT, HIDE, SHOW] = [0, 1, 2, 3, 4, 5];
const DOCUMENT = 1;
const OBSERVED = { subtree: true, childList: true, attributes: true, characterData: true };

// A form's fields shadow its properties (<input name="firstChild">), so ask the prototypes.
const unbound = (method) => Function.prototype.call.bind(method);
const getter = (type, name) => unbound(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const [nodeType, nodeName, parentNode, firstChild, lastChild, previousSibling, nextSibling] =
  ["nodeType", "nodeName", "parentNode", "firstChild", "lastChild", "previousSibling", "nextSibling"]
    .map((name) => getter(Node, name));
const [localName, namespaceURI, shadowRoot, assignedSlot, attributeList] =
  ["localName", "namespaceURI", "shadowRoot", "assignedSlot", "attributes"].map((name) => getter(Element, name));
const [getAttribute, getAttributeNames, hasAttributes, checkVisibility, matches] =
  ["getAttribute", "getAttributeNames", "hasAttributes", "checkVisibility", "matches"]
    .map((name) => unbound(Element.prototype[name]));

// The mirror: what the cassette holds for each node. Parents come before their children.
const texts = new Map(); // node → id
const branches = new Map(); // element, shadow root or document → { id, node, name, parent, hidden, state, size }
const stateful = new Set(); // the branches whose state can change without a mutation
const frameOwners = new Map(); // id → element
const idOf = (node) => branches.get(node)?.id ?? texts.get(node);
let nextId = DOCUMENT + 1;

let changes = [];
let owners = [];
let parsed = doc.readyState !== "loading";
let left = false; // what a page does once it is hidden is not the state that the agent left
let treeWeight = 0;
let changesWeight = 0;
