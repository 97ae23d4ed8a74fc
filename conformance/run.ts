// Plays both origin and client of http-cache-tests (BSD-3-Clause) around a caching
// proxy on loopback, and prints the results as JSON.
//
//   node run.ts ORIGIN_PORT PROXY_URL private|shared
import { once } from 'node:events'
import http from 'node:http'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import * as client from 'http-cache-tests/client/config.mjs'
import { makeCacheTest, testResults } from 'http-cache-tests/client/test.mjs'
import onConfig from 'http-cache-tests/server/handle-config.mjs'
import onState from 'http-cache-tests/server/handle-state.mjs'
import onTest from 'http-cache-tests/server/handle-test.mjs'
import groups from 'http-cache-tests/tests/index.mjs'
import fetch from 'node-fetch'

type Test = {
  id: string
  kind?: string
  depends_on?: string[]
  browser_skip?: boolean
  browser_only?: boolean
  cdn_only?: boolean
}
type Route = (path: string[], request: http.IncomingMessage, response: http.ServerResponse) => void
type Init = { headers?: [string, string][], cache?: string }

// Started all at once, the tests with a lifetime of two seconds run out of time.
const START_EVERY_MS = 20

// Serves the suite's handlers alone: its own server would listen on every
// interface and hand out the working directory.
async function serveOrigin (port: number): Promise<void> {
  const routes = new Map<string, Route>([['config', onConfig], ['state', onState], ['test', onTest]])
  const server = http.createServer((request, response) => {
    const [, name, ...path] = String(request.url).split('?')[0].split('/')
    const route = routes.get(name)
    if (route) route(path, request, response)
    else response.writeHead(404).end()
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
}

// Sends a test's requests through the proxy, and its bookkeeping around it. Node's
// own fetch will not do, since it adds cache directives to conditional requests.
function fetchVia (proxy: string, origin: string): (url: string, init?: Init) => Promise<unknown> {
  const agent = new http.Agent({ keepAlive: false })
  return async (url, init = {}) => {
    const path = url.slice(proxy.length)
    // A browser turns this cache mode into a header, and node-fetch does not.
    const reload: Init['headers'] = init.cache === 'no-cache' ? [['Cache-Control', 'max-age=0']] : []
    const headers = [...(init.headers ?? []), ...reload]
    const signal = AbortSignal.timeout(10_000)
    const response = await fetch((path.startsWith('/test/') ? proxy : origin) + path, { ...init, headers, agent, signal, redirect: 'manual' })
    // node-fetch's own get puts Content-Encoding in lower case, and the suite compares it.
    response.headers.get = name => response.headers.raw()[name.toLowerCase()]?.join(', ') ?? null
    return response
  }
}

const [port, proxy, profile] = process.argv.slice(2)
const tests = (groups as { tests: Test[] }[])
  .flatMap(group => group.tests)
  .filter(test => !test.cdn_only && !(profile === 'private' ? test.browser_skip : test.browser_only))

await serveOrigin(Number(port))
client.setFetch(fetchVia(proxy, `http://127.0.0.1:${port}`))
client.setBaseUrl(proxy)
client.setUseBrowserCache(profile === 'private')
console.log = console.error // the suite's warnings must stay out of the JSON

const stalls = monitorEventLoopDelay()
stalls.enable()
await Promise.all(tests.map((test, i) => sleep(i * START_EVERY_MS).then(() => makeCacheTest(test))))

const results = tests.map(({ id, kind = 'required', depends_on: dependsOn }) => (
  { id, kind, dependsOn, failure: testResults[id] === true ? '' : String(testResults[id]) }
))
process.stdout.write(JSON.stringify({ longestStall: stalls.max, results }), () => process.exit())
