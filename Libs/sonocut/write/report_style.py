"""How the report looks, on the screen and on paper."""

STYLE = """
@page {
  margin: 14mm 14mm 16mm;
  @bottom-left { content: "Research use only. Not a medical device."; font: 7.5pt sans-serif; color: #555 }
  @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 7.5pt sans-serif; color: #555 }
}
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact }
body { font: 9pt/1.35 sans-serif; color: #111; background: #fff; max-width: 182mm; margin: 0 auto }
@media screen { body { padding: 8mm 3mm; max-width: 196mm } }
h1, h2, h3, p, li, figcaption { overflow-wrap: anywhere }
h1 { font-size: 16pt; margin: 0 0 1mm }
h2 { font-size: 12pt; margin: 6mm 0 2mm; padding-bottom: 0.5mm; border-bottom: 1.5px solid #333; break-after: avoid }
h2 span { font-weight: normal; font-size: 10pt; margin-left: 3mm }
h3 { font-size: 9.5pt; margin: 2.5mm 0 1mm; break-after: avoid }
p { margin: 1.2mm 0 }
ul { margin: 1.5mm 0; padding-left: 5mm }

table { width: 100%; border-collapse: collapse }
tr, figure, .block, .together, li { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: 0.25mm 1.5mm 0.25mm 0; overflow-wrap: break-word }
thead th { border-bottom: 1px solid #555; font-size: 8pt }
tbody th { font-weight: normal; overflow-wrap: anywhere }
tbody tr { border-bottom: 1px solid #ddd }
.summary th, .summary td { padding: 1.2mm 2.5mm 1.2mm 0 }
.summary tbody th { min-width: 26mm }
.summary td { max-width: 62mm }
.figures { font-size: 8.5pt }
.figures td, .numbers td, .numbers thead th + th { text-align: right; padding: 0.25mm 0 0.25mm 2mm }
.figures td { min-width: 19mm; overflow-wrap: anywhere }
.numbers { font-size: 8.5pt }
.numbers td { white-space: nowrap }
.unbroken { white-space: nowrap }

.remark { border-left: 1.2mm solid; padding-left: 1.5mm; margin-bottom: 0.6mm }
.grave { font-weight: bold }
.notes { border: 1px solid #999; padding: 1mm 2mm 1mm 6mm }
.small, figcaption { font-size: 7.5pt; color: #444 }
.key { display: inline-block; margin-right: 3mm }
.key i { display: inline-block; width: 2.6mm; height: 2.6mm; margin-right: 1mm; border: 0.5px solid #333 }

.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0 7mm; align-items: start }
.columns { columns: 2; column-gap: 7mm }
.block { display: flow-root }
.comparison { display: grid; grid-template-columns: 1fr 1fr; gap: 1mm }
.layers { display: grid; grid-template-columns: repeat(5, 1fr); gap: 1mm 2mm }
figure { margin: 1.5mm 0 0; min-width: 0 }
img { display: block; width: 100%; max-height: 66mm; object-fit: contain; background: #000 }
.signature { display: grid; grid-template-columns: 3fr 3fr 2fr; gap: 8mm; margin-top: 11mm }
.signature div { border-top: 1px solid #333; font-size: 8pt }
"""
