// Lays out content.json. Its strings are shown as they are, and never evaluated.
#import "plot.typ": plots
#import "style.typ": *
#let data = json("content.json")
#let words = data.words
#let is-draft = data.revision == none
#let mark = if is-draft { text(fill: alert, weight: "bold", upper(words.draft)) } else { data.revision }

#set document(title: words.title + " – " + data.name, author: if data.laboratory == "" { () } else { data.laboratory })
#set page(background: if is-draft { pdf.artifact(rotate(-50deg, text(92pt, fill: luma(242), weight: "bold", upper(words.draft)))) })
#show: styled.with(name: data.name, mark: mark, language: data.language, page-word: words.page)

#let verdict(source, size) = block(width: 100%, breakable: false, inset: (left: 8pt, y: 3pt), stroke: (left: 2pt + ink), {
  par(text(fill: grey, source.title))
  par(text(size, weight: "bold", source.conclusion))
  for reason in source.reasons { par(reason) }
  note[#strong(words.decision_rule) #source.rule]
})

// Page one
#if data.has_logo or data.laboratory != "" {
  grid(
    columns: (1fr, auto),
    column-gutter: 8mm,
    align: horizon,
    text(11pt, weight: "bold", data.laboratory),
    if data.has_logo {
      box(width: 55mm, height: 14mm, align(right + horizon, context {
        let logo = image.with(read("logo", encoding: none), alt: words.logo)
        if measure(logo(height: 14mm)).width > 55mm { logo(width: 55mm) } else { logo(height: 14mm) }
      }))
    },
  )
  line(length: 100%, stroke: 0.6pt + ink)
}
#grid(columns: (1fr, auto), align: horizon, text(16pt, weight: "bold", fill: ink, words.title), text(11pt, mark))
#note(words.subtitle)
#v(2mm)
#facts(((words.sample, text(weight: "bold", data.name)), ..data.identity), label-width: 26mm)

= #words.result
#grid(
  columns: (1fr, 1fr, 1fr),
  column-gutter: 2.5mm,
  fill: tint,
  inset: (_, row) => (x: 7pt, top: if row == 0 { 7pt } else { 3pt }, bottom: if row == 2 { 7pt } else { 3pt }),
  ..data.headline.map(figure => figure.label),
  ..data.headline.map(figure => text(17pt, weight: "bold", fill: ink, figure.value)),
  ..data.headline.map(figure => text(7.2pt, figure.details.join(linebreak()))),
)
#note((data.counted, ..data.gaps, words.see_caveats).join(" "))
#for caveat in data.alerts { par(text(fill: alert, caveat)) }
#v(1mm)
#verdict(data.main_verdict, 13pt)
#if data.has_result [
  == #words.distribution
  #figure(plots(data.distribution, 74mm), alt: words.distribution)
  #pagebreak(weak: true)
]

= #words.verdicts
#for one in data.verdicts { verdict(one, 9pt) }

#if data.has_result [
  = #words.statistics
  #titled(data.sizes)
  #heading(level: 2, data.others.title)
  #text(7.2pt, numbers(data.others, columns: (2fr, ..(1fr,) * 5)))

  = #data.budget.title
  #numbers(data.budget)
  #data.precision
]

= #words.counting
#if data.has_result { titled(data.rules) }
#titled(data.tally)

#if data.fits.rows.len() > 0 [
  = #data.fits.title
  #numbers(data.fits, wide: 1)
]

= #words.instrument
#block(breakable: false, facts(data.instrument))

#if data.pictures.len() > 0 [
  = #data.images.title
  #if data.medians.len() > 0 { figure(plots(data.medians, 48mm), alt: words.medians) }
  #numbers(data.images, wide: 1, breakable: data.images.rows.len() > 8)

  = #words.micrographs
  #block(sticky: true, {
    data.legend.map(entry => box[#box(width: 9pt, height: 5pt, fill: rgb(..entry.colour)) #entry.label]).join(h(1.1em, weak: true))
    note[#words.micrographs_note #data.picture_selection]
  })
  #let column-width = (174mm - 4mm * (data.picture_columns - 1)) / data.picture_columns
  #grid(
    columns: (column-width,) * data.picture_columns,
    gutter: 4mm,
    ..data.pictures.map(picture => grid.cell(breakable: false, {
      // Drawn to scale, so a pixel that is not square is not shown square.
      let width = column-width * calc.min(1, 1 / picture.aspect)
      set text(7.2pt)
      image(picture.file, width: width, height: width * picture.aspect, fit: "stretch", alt: picture.caption)
      block(above: 4pt, grid(
        columns: (1fr, auto, auto),
        column-gutter: 4pt,
        picture.caption + if picture.mark != "" [ \ #text(fill: alert, picture.mark)],
        picture.bar_label,
        pad(top: 1.5pt, rect(width: width * picture.bar, height: 2.5pt, fill: black)),
      ))
    })),
  )
]

= #words.edits
#data.edit_sentences.join(" ")
#if data.edit_counts.len() > 0 { facts(data.edit_counts) }

#if data.notes != "" [
  = #words.notes
  #data.notes
]

= #words.caveats
#list(..data.caveats)

= #words.definitions
#facts(data.definitions, label-width: 42mm)
== #words.sources
#facts(data.sources, label-width: 42mm)

= #words.provenance
== #words.method
#block(breakable: false, facts(data.method))
== #words.record
#block(breakable: false, facts((
  ..data.provenance,
  (words.model_checksum, text(7pt, font: "DejaVu Sans Mono", data.model_checksums.join("\n"))),
)))
#if data.checksums.len() > 0 [
  == #words.checksums
  #set text(7pt)
  #table(
    columns: (auto, 1fr, auto),
    inset: (x: 4pt, y: 2.8pt),
    stroke: cell-lines,
    ..data.checksums.enumerate(start: 1).map(((number, (name, checksum))) => (
      str(number), name, text(font: "DejaVu Sans Mono", checksum),
    )).flatten(),
  )
]
#align(center, note(words.end))
