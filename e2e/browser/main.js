// The `browser` suite: the manager's pages in Chromium, with toolbay in a pseudo-terminal beside it.

import { checkApprovals } from "./approvals.js";
import { checkCalls } from "./calls.js";
import { checkChanges } from "./changes.js";
import { checkChat } from "./chat.js";
import { checkDemo } from "./demo.js";
import { checkDocuments } from "./documents.js";
import { checkEditing } from "./editing.js";
import { checkFrame } from "./frame.js";
import { checkKeys } from "./keys.js";
import { checkLogins } from "./logins.js";
import { checkMemory } from "./memory.js";
import { checkOverview } from "./overview.js";
import { checkProfileEdits } from "./profile-edits.js";
import { checkProfiles } from "./profiles.js";
import { checkRules } from "./rules.js";
import { checkSearchMode } from "./search-mode.js";
import { checkServers } from "./servers.js";
import { checkSignIn } from "./sign-in.js";
import { checkTools } from "./tools.js";
import { browser } from "./visitor.js";

try {
  await checkDemo();
  await checkApprovals();
  await checkSignIn();
  await checkTools();
  await checkOverview();
  await checkServers();
  await checkEditing();
  await checkLogins();
  await checkProfileEdits();
  await checkRules();
  await checkProfiles();
  await checkChanges();
  await checkSearchMode();
  await checkKeys();
  await checkCalls();
  await checkMemory();
  await checkDocuments();
  await checkChat();
  await checkFrame();
} finally {
  await browser.close();
}
