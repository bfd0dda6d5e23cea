"""The look of the HTML page. It follows the reader's light or dark setting."""

STYLESHEET = """
:root {
  color-scheme: light dark;
  --page: #fbfaf8; --card: #fff; --well: #f5f4f1; --line: #e3e1db; --ink: #23222a; --soft: #68666f;
  --accent: #5b4bd5; --tint: #efedfc; --good: #1a7f45; --bad: #c1303a; --wait: #96640a;
  --added: #e3f6e8; --removed: #fdeaea; --keyword: #8a3fc4; --string: #13703f; --number: #b4530a;
  --name: #1c5fbf;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #16161b; --card: #1d1d24; --well: #19191f; --line: #31313c; --ink: #e5e4ea; --soft: #9d9ba9;
    --accent: #a99dff; --tint: #26233f; --good: #62cf8c; --bad: #ff858b; --wait: #e5b657;
    --added: #17301f; --removed: #3a1c20; --keyword: #d2a0ff; --string: #8bd9a4; --number: #f5ad72;
    --name: #85b8ff;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 16px/1.6 system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", sans-serif;
}
main { max-width: 52rem; margin: 0 auto; padding: 2.5rem 1.25rem 5rem; }
a { color: var(--accent); }
.page-title {
  margin: 0; padding-bottom: .8rem; border-bottom: 1px solid var(--line);
  font-size: 1.6rem; letter-spacing: -.02em; line-height: 1.25;
}
.speaker {
  display: flex; justify-content: space-between; gap: 1rem; margin: 0 0 .2rem; color: var(--soft);
  font-size: .72rem; font-weight: 700; letter-spacing: .07em; text-transform: uppercase;
}
time { color: var(--soft); font-weight: 400; letter-spacing: 0; }
article { margin: 1.25rem 0; }
article.user { margin-top: 2.25rem; padding: .8rem 1.1rem; border-radius: 12px; background: var(--tint); }
.user .speaker { color: var(--accent); }
.user img { display: block; max-width: 100%; max-height: 22rem; margin-top: .5rem; border-radius: 8px; }
.said, .note, .notice { white-space: pre-wrap; }
.chip {
  display: inline-block; margin: .5rem .4rem 0 0; padding: .05rem .6rem; border-radius: 1rem;
  background: var(--card); color: var(--soft); font-size: .8rem;
}

pre, code { font-family: var(--mono); }
pre { margin: 0; padding: .6rem .9rem; font-size: .82rem; line-height: 1.55; white-space: pre-wrap; }
.prose > :first-child { margin-top: 0; }
.prose > :last-child { margin-bottom: 0; }
.prose :is(p, ul, ol, pre, table, blockquote) { margin-block: .7rem; }
.prose li > :is(ul, ol) { margin-block: 0; }
.prose :is(h1, h2, h3, h4, h5, h6) { margin: 1.3rem 0 .4rem; font-size: 1rem; line-height: 1.3; }
.prose h1 { font-size: 1.35rem; }
.prose h2 { font-size: 1.17rem; }
.prose pre { border: 1px solid var(--line); border-radius: 8px; background: var(--well); }
.prose :not(pre) > code {
  padding: .1em .35em; border-radius: 5px; background: var(--tint); font-size: .86em;
}
.prose blockquote {
  margin-inline: 0; padding-left: 1rem; border-left: 3px solid var(--line); color: var(--soft);
}
.prose table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
.prose :is(th, td) { padding: .3rem .8rem; border: 1px solid var(--line); text-align: left; }
.prose th { background: var(--well); }
.prose hr { border: 0; border-top: 1px solid var(--line); }

summary { color: var(--soft); font-size: .82rem; cursor: pointer; }
summary:hover { color: var(--accent); }
.thought { margin: .8rem 0; }
.thought > .prose {
  margin: .3rem 0 0 .25rem; padding-left: .9rem; border-left: 2px solid var(--line);
  color: var(--soft); font-size: .92rem;
}

.card {
  margin: .6rem 0; border: 1px solid var(--line); border-radius: 10px; background: var(--card);
  overflow: hidden;
}
.card > * + * { border-top: 1px solid var(--line); }
.card > header {
  display: flex; align-items: baseline; gap: .55rem; padding: .45rem .9rem; font-size: .88rem;
}
.card pre { background: var(--well); }
.card > :is(.note, .prose, .checklist) { margin: 0; padding: .55rem .9rem; font-size: .88rem; }
.good { --mood: var(--good); }
.bad { --mood: var(--bad); }
.waiting { --mood: var(--wait); }
.neutral { --mood: var(--soft); }
.symbol, .state { color: var(--mood); }
.title { flex: 1; font-weight: 600; }
.state { max-width: 45%; font-size: .76rem; text-align: right; }
.permission { border-style: dashed; background: none; }
.permission .title { color: var(--soft); font-weight: 400; }
.command code::before { content: "$ "; color: var(--accent); }
.result > summary { padding: .3rem .9rem; }
.output { max-height: 32rem; overflow-y: auto; }
.children { padding: .1rem .9rem; border-left: 3px solid var(--accent); font-size: .94rem; }
.children article { margin: .7rem 0; }
.diff { padding-inline: 0; }
.diff span { display: block; padding-inline: .9rem; }
.added { background: var(--added); color: var(--good); }
.removed { background: var(--removed); color: var(--bad); }
.hunk { color: var(--accent); }
.checklist { list-style: none; }
.checklist li::before { display: inline-block; width: 1.4rem; content: ""; }
.checklist .todo::before { content: "○"; color: var(--soft); }
.checklist .doing::before { content: "◐"; color: var(--wait); }
.checklist .done::before { content: "✓"; color: var(--good); }
.checklist .done { color: var(--soft); }

.notice {
  margin: .8rem 0; padding: .1rem .9rem; border-left: 3px solid var(--line); color: var(--soft);
  font-size: .86rem;
}
.notice.error {
  padding-block: .5rem; border-color: var(--bad); background: var(--removed); color: var(--bad);
}
.notice.debug { font-family: var(--mono); font-size: .78rem; }

code :is([class^="k"], .ow, .nt) { color: var(--keyword); }
code :is([class^="s"], .gi) { color: var(--string); }
code :is([class^="m"], .no, .nd) { color: var(--number); }
code :is(.nf, .fm, .nc, .nb, .na, .nv, .gu) { color: var(--name); }
code [class^="c"] { color: var(--soft); font-style: italic; }
code .gd { color: var(--bad); }

@media print { .output { max-height: none; } .card { break-inside: avoid; } }
"""
