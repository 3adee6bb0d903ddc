// Every page, in the order of the side bar.

import { domains } from "./domains.js";
import { family } from "./family.js";
import { forks } from "./forks.js";
import { life } from "./life.js";
import { map } from "./map.js";
import { network } from "./network.js";
import { overview } from "./overview.js";
import { rules } from "./rules.js";
import { stories } from "./stories.js";
import { tables } from "./tables.js";
import { why } from "./why.js";

export const PAGES = [overview, tables, life, family, network, map, domains, stories, why, rules, forks];
