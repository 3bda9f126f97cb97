// The look that every report shares.
#let (ink, grey, rule, tint, alert) = (rgb("#14507a"), luma(85), luma(200), rgb("#eef3f7"), rgb("#a8400a"))
#let shortened(name, most) = {
  let letters = name.replace(regex("\s+"), " ").clusters()
  if letters.len() > most { letters.slice(0, most - 1).join() + "…" } else { letters.join() }
}

#let styled(body, name: "", mark: none, language: "en", page-word: "Page") = {
  set text(font: ("DejaVu Sans", "Droid Sans Fallback"), size: 8.3pt, lang: language, ligatures: false, hyphenate: false)
  set par(leading: 0.55em, spacing: 0.9em)
  set list(spacing: 0.8em)
  set page(
    paper: "a4",
    margin: (x: 18mm, top: 17mm, bottom: 20mm),
    footer: context {
      set text(7pt, fill: grey)
      line(length: 100%, stroke: 0.4pt + rule)
      grid(
        columns: (1fr, auto, auto),
        column-gutter: 6mm,
        shortened(name, 45),
        mark,
        [#page-word #counter(page).display("1 / 1", both: true)],
      )
    },
  )
  set heading(numbering: (..numbers) => if numbers.pos().len() == 1 { numbering("1", ..numbers) })
  show heading.where(level: 1): set text(11.5pt, fill: ink)
  show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
  show heading.where(level: 2): it => block(above: 1.5em, below: 0.7em, sticky: true, text(8.8pt, it.body))
  // Control characters have no glyph, and a change of direction could make one name read as another.
  show regex("[[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}]&&[^\r\n]]"): " "
  // A long name with no space in it may break anywhere rather than leave the page.
  show regex("[[:graph:]\p{Latin}\p{Greek}\p{Cyrillic}]{28,}"): it => it.text.clusters().chunks(4).map(array.join).join(box())
  body
}

#let note(body) = block(above: 0.8em, text(7.2pt, fill: grey, body))
#let cell-lines = (_, row) => (bottom: 0.3pt + rule)
#let facts(pairs, label-width: 62mm) = table(
  columns: (label-width, 1fr),
  inset: (x: 0pt, y: 3.2pt),
  column-gutter: 3mm,
  stroke: none,
  ..pairs.map(((label, value)) => (text(fill: grey, label), table.cell(breakable: false, value))).flatten(),
)
#let numbers(source, wide: 0, columns: none, breakable: false) = block(breakable: breakable, {
  table(
    columns: if columns != none { columns } else {
      range(source.header.len()).map(column => if column == wide { 1fr } else { auto })
    },
    align: (column, row) => (if column < source.text_columns { left } else { right }) + (if row == 0 { bottom } else { top }),
    inset: (x: 4pt, y: 3.4pt),
    stroke: cell-lines,
    fill: (_, row) => if row == 0 { tint },
    table.header(..source.header.map(title => text(7.4pt, weight: "bold", title))),
    ..source.rows.enumerate().map(((row, cells)) => if row in source.strong { cells.map(strong) } else { cells }).flatten(),
  )
  note(source.note)
})
#let titled(source, ..options) = [#heading(level: 2, source.title) #numbers(source, ..options)]
