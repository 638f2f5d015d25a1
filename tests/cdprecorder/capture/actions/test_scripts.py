"""A script that acts must never be taken for a look."""

import pytest

from cdprecorder.capture.actions.scripts import only_looks

LOOKS = r"""
document.title
1 + 1
() => document.querySelector('#total').textContent.trim()
(element) => element.value === 'a = b'
[...document.querySelectorAll('li')].map((each) => each.innerText).filter(Boolean).join(', ')
Array.from(document.links, link => link.href)
function named() { var all = document.forms; return all.length / 2 }
(() => { const { width } = document.body.getBoundingClientRect(); return width >= 3 })()
(element => element && element.id)(document.querySelector("a[href='/save()']"))
async () => (await document.modelContext.getTools()).length
JSON.stringify(JSON.parse(localStorage.getItem('cart')), null, 2)
out.textContent.replace(/[\s"]+/g, ' ').replace('€', '')
rows.some((row) => /it's/.test(row.id))
new URL(location.href).pathname // save()
/* save() */ window.getComputedStyle(document.body).color
() => { for (const row of rows) if (row.hidden) return row.id }
document.querySelector(`#total`)
""".strip().splitlines()

ACTS = r"""
save()
form.submit()
a.b = 1
a.b += 1
a.b ||= 1
a.b >>>= 1
a.b++
--a.b
delete localStorage.cart
[a.b] = [1]
({ x: location.href } = place)
const a = location.href = '/delete'
constant = 1
letter = 'x'
var location = '/delete'
for (location.href of ['/delete']);
location.replace('/delete')
box.classList.replace('off', 'on')
[1].map(save)
[1].forEach(() => save())
rows.filter(app.remove)
rows.map(...handlers)
Array.from([1], save)
JSON.parse('1', save)
JSON.stringify(1, save)
'a'.replace('a', save)
'a'.replace(/a/, save)
ready.then(save)
ready.then(() => 1, save)
ready.catch(save)
test()
join('room')
const trim = save; trim()
((trim) => trim())(save)
save.call(null)
save?.()
save`now`
app.save `now`
`${save()}`
window['save']()
window['sa' + 've']?.()
(save)()
(0, save)()
(save || function () {})()
(() => {}, save)()
(() => save)()()
[...save()]
new Image
new WebSocket('/socket')
new (Saver)
import('/save.js')
eval('save()')
setTimeout(save)
s\u0061ve()
save /* why */ ()
'//'; save()
"/*"; save(); "*/"
'\\'; save(); '\\'
x.match(/"/); save(); x.match(/"/)
x.match(/[/]"/); save(); x.match(/"/)
x.match(/[/*]/); save(); x.match(/[*/]/)
a && /'/.test(x) && save() && /'/.test(y)
() => { return /'/.test(x), save(), /'/ }
a / save() / b
a /2; save(); b /2
""".strip().splitlines()


@pytest.mark.parametrize("script", LOOKS)
def test_a_look(script):
    assert only_looks(script)


@pytest.mark.parametrize("script", [*ACTS, *(f"1 // why{end}save()" for end in "\n\r\u2028"), "save\n()"])
def test_an_act(script):
    assert not only_looks(script)
