//go:build slow

package origins_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	storeEverywhere = `
		localStorage.mark = sessionStorage.mark = 'of-a';
		for (const where of ['', '; path=/hidden', '; domain=localhost', '; domain=' + location.hostname]) document.cookie = 'script=of-a' + where;
		await new Promise((done) => indexedDB.open('of-a').onsuccess = done);
		await caches.open('of-a');
		await (await navigator.storage.getDirectory()).getFileHandle('of-a', { create: true });
		await (await fetch('/cached.js')).text();
		setInterval(() => { localStorage.late = 'of-a'; fetch('/of-a'); }, 20);`

	readEverything = `
		await fetch('/hidden');
		return [
			...Object.values(localStorage), ...Object.values(sessionStorage), document.cookie, ...await caches.keys(),
			...(await indexedDB.databases()).map((db) => db.name), ...await Array.fromAsync((await navigator.storage.getDirectory()).keys()),
			await (await fetch('/cached.js')).text(),
		].join(' ');`

	// reach tries each way to another origin, and waits until the policy has refused them all.
	reach = `
		const to = %q + '/reached';
		const refused = new Set();
		addEventListener('securitypolicyviolation', (event) => refused.add(event.effectiveDirective));
		const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
		await fetch(to, { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {});
		await new Promise((done) => new WebSocket(to.replace('http', 'ws')).onerror = done);
		for (const tag of ['img', 'script', 'iframe']) add(tag, { src: to });
		add('form', { action: to, method: 'POST' }).submit();
		while (refused.size < 5) await new Promise((done) => setTimeout(done, 20));
		return [...refused].sort();`
	allRefused = "connect-src,form-action,frame-src,img-src,script-src-elem"
)

func TestPreviewsAreKeptFromEachOtherAndTheDashboard(t *testing.T) {
	for name, behindProxy := range map[string]bool{"on the machine": false, "behind a proxy": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, behindProxy)
			dashboard := f.logIn()
			login := dashboard.run("return Object.values(localStorage)")

			a := f.open("a")
			assert.NotContains(t, a.run("return [location.href, document.referrer, document.cookie, navigation.entries().map((e) => e.url)]"), "key=")
			assert.Equal(t, "// a", a.run(readEverything), "nothing of the dashboard's")
			assert.Equal(t, "a", a.run("return new Promise((done) => new WebSocket(`ws://${location.hostname}:8080/socket`).onmessage = (e) => done(e.data))"),
				"a socket for the app's own port, as webpack opens")
			assert.Equal(t, "refused", a.run("return navigator.serviceWorker.register('/cached.js').catch(() => 'refused')"))
			a.run(storeEverywhere)
			assert.Contains(t, f.open("a").run(readEverything), "of-a", "a second visit keeps the data")
			for _, origin := range []string{f.dashboard.URL, f.elsewhere.URL} {
				assert.Equal(t, allRefused, a.run(fmt.Sprintf(reach, origin)))
			}

			b := f.open("b")
			if behindProxy {
				a.await("document.body.innerText.includes('Another preview was opened')")
			} else {
				assert.Equal(t, allRefused, a.run(fmt.Sprintf(reach, b.run("return location.origin"))))
			}
			assert.Equal(t, "// b", b.run(readEverything))
			assert.NotContains(t, f.seenBy("b"), "of-a")
			assert.Contains(t, f.seenBy("b"), "of-b", "its own cookie works")
			for _, name := range []string{"a", "b", "dashboard", "elsewhere"} {
				assert.NotContains(t, f.seenBy(name), "/reached", name)
			}
			assert.NotContains(t, f.seenBy("a")+f.seenBy("b"), "disclaw")
			assert.Equal(t, login, dashboard.run("return Object.values(localStorage)"), "the dashboard is still logged in")
		})
	}
}
