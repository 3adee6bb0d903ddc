// The shapes of the API's answers, as docs/viewer-api.md gives them.

/** @typedef {{ type: string, id: string, label?: string }} Ref */
/** @typedef {null | boolean | number | string | Ref} Cell */
/** @typedef {number | "eschaton"} End */
/** @typedef {{ name: string, type: string }} Column */

/**
 * @typedef {object} Show
 * @property {number[]} label
 * @property {number | null} x
 * @property {number | null} y
 * @property {number | null} size
 * @property {number | null} on
 * @property {number | null} colour
 * @property {number | null} born
 * @property {number[]} parents
 * @property {number | null} child
 * @property {boolean} partners
 * @property {boolean} observer
 */

/**
 * @typedef {object} Type
 * @property {string} name
 * @property {string} kind
 * @property {Column[]} columns
 * @property {string} declaration
 * @property {boolean} transient
 * @property {boolean} symmetric
 * @property {number | null} changes
 * @property {Show} show
 * @property {string | null} owner
 * @property {{ name: string, kind: string }[]} summary
 * @property {boolean} domain Set by the viewer, in which a domain's `kind` is `existent`.
 */

/**
 * @typedef {object} World
 * @property {string} name
 * @property {number} now
 * @property {number} first
 * @property {string} seed
 * @property {string | null} parent
 * @property {boolean} saved
 * @property {boolean} writable
 * @property {{ start: string, seconds?: number, months?: number } | null} calendar
 * @property {Type[]} types
 * @property {{ name: string, variants: string[], colours: (string | null)[] }[]} enums
 * @property {World | null} beside
 */

/** @typedef {[tick: number, value: number]} Point */
/** @typedef {{ points: Point[], period?: number | null }} Population */
/** @typedef {{ unit: string, width: number, by: string | null, sides: { value: Cell, counts: number[] }[] }} Ages */
/** @typedef {{ name: string, tick: boolean }} Heading */
/** @typedef {{ columns: Heading[], total: number, matching: number, rows: Cell[][], facts: string[] | null }} Rows */
/** @typedef {{ min: number, max: number, mean: number, from: number, width: number, counts: number[] }} Histogram */
/** @typedef {Heading & { histogram?: Histogram, distinct: number, commonest: [Cell, number][] }} ColumnSummary */
/** @typedef {{ matching: number, columns: ColumnSummary[] }} Summary */

/** @typedef {{ who: Ref, start: number, end: End, row: Cell[] }} Life */
/**
 * @typedef {object} Episode
 * @property {number} start
 * @property {End | null} end
 * @property {Cell[]} row
 * @property {string | null} feature
 * @property {string} begins
 * @property {string | null} ends
 */
/** @typedef {{ kind: string, total: number, periods: number[], episodes: Episode[] }} Lane */
/** @typedef {{ type: string, total: number, rows: Cell[][], facts: string[] }} Tie */
/** @typedef {{ who: Ref, row: Cell[] | null, ties: Tie[] }} Ties */
/** @typedef {{ who: Ref, type: string, start: number, end: End }} Partner */
/** @typedef {Life & { parents: string[], children: string[], partners: Partner[] }} Relative */

/** @typedef {{ types: string[], total: number, nodes: { who: Ref, degree: number }[], edges: number[][] }} Network */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */
/**
 * @typedef {object} Layer
 * @property {string} type
 * @property {number} total
 * @property {Box | null} bounds
 * @property {number | null} grain
 * @property {Cell[][]} rows
 * @property {{ type: string, counts: number[] }[]} crowds
 */

/** @typedef {{ tick: number, event: string, fact: string, values: [string, Cell][], sentence: string | null }} Beat */
/**
 * @typedef {object} Story
 * @property {number} tick
 * @property {string | null} fact
 * @property {[string, Cell][]} bindings
 * @property {string | null} headline
 * @property {number | null} score
 * @property {[string, number][]} terms
 * @property {number} similar
 * @property {string | null} awaits
 * @property {number | null} deadline
 * @property {Beat[]} stages
 */
/** @typedef {{ text: string, unless: boolean, passed: number, lost: number }} Hurdle */

/**
 * @typedef {object} Reason
 * @property {string} text
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [fact]
 * @property {number} [tick]
 * @property {boolean} [holds]
 * @property {Reason[]} because
 */

/**
 * @typedef {object} Statement
 * @property {string} kind
 * @property {string} text
 * @property {string} place
 * @property {string[]} reads
 * @property {string[]} changes
 * @property {number} ms
 * @property {number} read
 * @property {number} made
 */

/**
 * @typedef {object} Status
 * @property {Ref} who
 * @property {Cell} kind
 * @property {number[] | null} place
 * @property {string} state
 * @property {number} since
 * @property {string} why
 * @property {(number | string | null | Record<string, number>)[]} summary
 */
/** @typedef {"visibility" | "gameplay" | "narrative" | "uncertainty" | "importance" | "cost"} Term */
/** @typedef {Status & Record<Term | "attention" | "spent", number>} Domain */
/**
 * @typedef {object} DomainLayer
 * @property {string} type
 * @property {Record<string, number>} states
 * @property {Box | null} bounds
 * @property {number | null} grain
 * @property {Domain[]} domains
 */

/** @typedef {{ total: number, rows: Cell[][] }} Side */
/** @typedef {{ tick: number, type: string, verb: string, main: Side, beside: Side }} Mismatch */

/**
 * What each call answers.
 * @typedef {object} Answers
 * @property {World} world
 * @property {{ tick: number }} tick
 * @property {Rows} rows
 * @property {Summary} summary
 * @property {Population} population
 * @property {Ages} ages
 * @property {{ total: number, found: Life[] }} search
 * @property {Life} life
 * @property {{ lanes: Lane[] }} episodes
 * @property {{ total: number, events: Beat[] }} told
 * @property {Ties} ties
 * @property {{ people: Relative[], complete: boolean }} family
 * @property {Network} network
 * @property {{ layers: Layer[] }} map
 * @property {{ total: number, stories: Story[], funnel: Hurdle[] }} stories
 * @property {{ layers: DomainLayer[], observer: { type: string, places: number[][] } | null }} domains
 * @property {{ tick: number }} observe
 * @property {Reason} why
 * @property {{ from: number, through: number, statements: Statement[] }} rules
 * @property {{ now: number, left: number }} step
 * @property {{ tick: number }} do
 * @property {{ now: number }} fork
 * @property {{ through: number, first: number | null, groups: Mismatch[] }} diff
 */

/**
 * @typedef {object} Page
 * @property {string} id Its name in the address.
 * @property {string} title
 * @property {string} icon A path in a square of 24.
 * @property {() => boolean} [isOffered] Whether this world has anything for it.
 * @property {string} [needs] What a world must have for that.
 * @property {(root: HTMLElement) => () => Promise<void>} open Builds it, and gives what brings it up to date.
 */

export {};
