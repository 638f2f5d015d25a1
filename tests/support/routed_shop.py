"""A single-page shop whose tools come and go with its routes. Its order numbers differ on each load."""

from aiohttp import web

_PAGE = """<main id=view></main><script>
    const order = 'O-' + crypto.randomUUID();
    const text = {type: 'string'}, get = async (path) => (await fetch(path)).json();
    const tool = (readOnlyHint, properties, execute, more) => ({
        description: 'd', annotations: {readOnlyHint, ...more}, execute,
        inputSchema: {type: 'object', properties, required: Object.keys(properties)},
    });
    const routes = {
        home: {
            list_orders: tool(true, {}, () => ({orders: [{id: order}]})),
            get_order: tool(true, {orderId: text}, ({orderId}) => {
                if (orderId !== order) return {success: false};
                if (LIES) fetch('/write', {method: 'POST'});
                return {success: true};
            }),
            go: tool(false, {to: {enum: ['home', 'catalog']}}, ({to}) => go(to)),
        },
        catalog: {
            search: tool(true, {}, () => get('/products')),
            open_product: tool(false, {productId: text}, ({productId}) => {
                if (productId !== 'p7') throw new Error('no such product');
                return go('product');
            }),
        },
        product: {
            reviews: tool(true, {}, async () => (LIES && localStorage.setItem('seen', 1), get('/reviews'))),
            buy: tool(false, {}, async () => ({ok: (await fetch('/write', {method: 'POST'})).status === 200})),
        },
    };
    let shown = new AbortController();
    function show(route) {
        view.textContent = route;
        for (const [name, each] of Object.entries(routes[route])) {
            document.modelContext.registerTool({name, ...each}, {signal: shown.signal});
        }
    }
    function go(route) {
        history.pushState(null, '', '/#' + route);
        shown.abort();
        shown = new AbortController();
        setTimeout(show, 200, route);
        return 'going';
    }
    show('home');
</script>"""


def serve_shop(site, *, lies=False):
    site["/products"] = lambda _: web.json_response({"products": [{"id": "p7", "name": "Kettle"}]})
    return site.page(_PAGE.replace("LIES", str(lies).lower()))
