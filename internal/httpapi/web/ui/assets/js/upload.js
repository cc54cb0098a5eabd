/** @import { Sent } from "./sent.js" */
/** @import { Status } from "./types.js" */
import { ask } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { nameOf } from "./names.js";
import { button, choiceField, field } from "./parts.js";
import { withRefusals } from "./sent.js";

const maxMegabytes = 128; // the most that the API takes

/**
 * Offers to upload a file.
 * @param {Status} status
 * @param {string} [bucket] the name to offer first
 * @param {string} [kind] of button
 */
export const uploadButton = (status, bucket, kind) => status.buckets && button("Upload a file", () => askToUpload(status, bucket), kind);

/** @param {Status} status @param {string} [first] */
function askToUpload({ buckets = [] }, first) {
  const picker = h("input", { name: "file", type: "file", required: true, autofocus: true });
  const content = [
    choiceField("Bucket", "bucket", buckets.map((b) => [b.name, nameOf(b.name)]), first),
    field("File", picker),
    field("Key, or a prefix that ends in a slash", h("input", { name: "key", placeholder: "The file's name", spellcheck: "false" })),
  ];
  ask({ title: "Upload a file", content, verb: "Upload" }, async ({ bucket, key }) => {
    const [file] = picker.files ?? [];
    if (file.size > maxMegabytes * 2 ** 20) {
      throw new Error(`${file.name} has ${count(file.size, "byte")}, and the dashboard uploads up to ${maxMegabytes} MB. Use an S3 client for it.`);
    }
    /** @type {Sent} */
    const sent = await call("POST", "send", { to: `s3://${bucket}/${key}`, upload: { name: file.name, content: await base64Of(file) } });
    return withRefusals(`Uploaded ${sent.key} to ${nameOf(bucket)}.`, sent);
  });
}

/** @param {File} file @returns {Promise<string>} */
const base64Of = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
  reader.onerror = () => reject(new Error(`The browser cannot read ${file.name}. Choose the file again.`));
  reader.readAsDataURL(file);
});
