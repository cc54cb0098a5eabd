// Runs the handler that _HANDLER names, as Lambda's nodejs runtimes do.
// The block keeps these names out of the global scope, where `node -e` puts them.
{
  const fs = require("node:fs");
  const http = require("node:http");
  const path = require("node:path");
  const { pathToFileURL } = require("node:url");
  const { format } = require("node:util");

  /** @typedef {(error?: unknown, result?: unknown) => void} Callback */
  /** @typedef {(event: unknown, context: object, callback: Callback) => unknown} Handler */
  /** @typedef {{headers: http.IncomingHttpHeaders, body: string}} Reply */

  const { env } = process;
  const agent = new http.Agent({ keepAlive: true });
  /** @type {string | undefined} */
  let requestId;
  let onEmptyLoop = () => {};

  // A process that the handler forks must not be given this script to run.
  process.execArgv = [];

  /** @type {(method: string, route: string, body?: string) => Promise<Reply>} */
  const call = (method, route, body) =>
    new Promise((resolve) => {
      const url = `http://${env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/${route}`;
      const request = http.request(url, { method, agent }, (reply) => {
        let text = "";
        reply.setEncoding("utf8");
        reply.on("data", (chunk) => (text += chunk));
        reply.on("end", () => resolve({ headers: reply.headers, body: text }));
      });
      request.on("error", () => process.exit(1)).end(body);
    });

  /** @type {(name: string, message: string) => Error} */
  const failure = (name, message) => Object.assign(new Error(message), { name });

  /**
   * Logs an error, and posts it as the invocation's or as a failure to start.
   * @type {(label: string, error: unknown) => Promise<Reply>}
   */
  const report = (label, error) => {
    const body = JSON.stringify(
      error instanceof Error
        ? { errorType: error.name, errorMessage: error.message, trace: (error.stack ?? "").split("\n") }
        : { errorType: typeof error, errorMessage: String(error), trace: [] },
    );
    console.error(`${label} \t${body}`);
    return call("POST", requestId ? `invocation/${requestId}/error` : "init/error", body);
  };

  /** @type {(spec: string) => Promise<Handler>} */
  const load = async (spec) => {
    const [name, ...keys] = path.basename(spec).split(".");
    if (keys.length === 0) throw failure("Runtime.MalformedHandlerName", "Bad handler");
    const stem = path.resolve(env.LAMBDA_TASK_ROOT ?? "", path.dirname(spec), name);
    const file = [".js", ".mjs", ".cjs"].map((extension) => stem + extension).find((f) => fs.existsSync(f));
    if (!file) throw failure("Runtime.ImportModuleError", `Error: Cannot find module '${name}'`);
    const loaded = await import(pathToFileURL(file).href).catch((error) => {
      if (error instanceof SyntaxError) throw failure("Runtime.UserCodeSyntaxError", String(error));
      if (/MODULE_NOT_FOUND$/.test(error?.code)) throw failure("Runtime.ImportModuleError", String(error));
      throw error;
    });
    // A CommonJS module's exports are its default export.
    const handler = [loaded.default, loaded]
      .map((root) => keys.reduce((value, key) => value?.[key], root))
      .find((value) => typeof value === "function");
    if (!handler) throw failure("Runtime.HandlerNotFound", `${spec} is undefined or not exported`);
    return handler;
  };

  /** @type {(handler: Handler, invocation: Reply) => Promise<unknown>} */
  const invoke = (handler, { headers, body }) =>
    new Promise((resolve, reject) => {
      /** @type {Callback} */
      const done = (error, result) => (error == null ? resolve(result) : reject(error));
      // A handler that returns no promise has ended when the event loop is empty.
      // Until then its answer is held, so a connection left open is a timeout.
      onEmptyLoop = () => resolve(null);
      /** @type {Callback} */
      const callback = (error, result) => {
        if (error == null && context.callbackWaitsForEmptyEventLoop) onEmptyLoop = () => resolve(result);
        else done(error, result);
      };
      const clientContext = headers["lambda-runtime-client-context"];
      const context = {
        awsRequestId: requestId,
        invokedFunctionArn: headers["lambda-runtime-invoked-function-arn"],
        functionName: env.AWS_LAMBDA_FUNCTION_NAME,
        functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
        memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
        logGroupName: env.AWS_LAMBDA_LOG_GROUP_NAME,
        logStreamName: env.AWS_LAMBDA_LOG_STREAM_NAME,
        clientContext: clientContext && JSON.parse(Buffer.from(String(clientContext), "latin1").toString()),
        callbackWaitsForEmptyEventLoop: true,
        getRemainingTimeInMillis: () => Math.max(0, Number(headers["lambda-runtime-deadline-ms"]) - Date.now()),
        done,
        succeed: resolve,
        fail: reject,
      };
      const result = handler(JSON.parse(body), context, callback);
      if (typeof (/** @type {{then?: unknown} | undefined} */ (result)?.then) === "function") resolve(result);
    });

  const main = async () => {
    // A pipe that is written in the background could still hold lines at the answer.
    for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);
    const levels = { log: "INFO", info: "INFO", debug: "DEBUG", warn: "WARN", error: "ERROR", trace: "TRACE" };
    for (const [method, level] of Object.entries(levels)) {
      console[method] = (/** @type {unknown[]} */ ...values) =>
        void process.stdout.write(`${new Date().toISOString()}\t${requestId}\t${level}\t${format(...values)}\n`);
    }
    /** @type {(label: string, error: unknown) => Promise<never>} */
    const die = (label, error) => report(label, error).then(() => process.exit(128));
    process.on("beforeExit", () => onEmptyLoop());
    process.on("uncaughtException", (error) => die("Uncaught Exception", error));
    process.on("unhandledRejection", (reason) =>
      die("Unhandled Promise Rejection", failure("Runtime.UnhandledPromiseRejection", String(reason))),
    );

    const handler = await load(env._HANDLER ?? "").catch((error) => die("Uncaught Exception", error));
    for (;;) {
      const invocation = await call("GET", "invocation/next");
      requestId = String(invocation.headers["lambda-runtime-aws-request-id"]);
      env._X_AMZN_TRACE_ID = String(invocation.headers["lambda-runtime-trace-id"]);
      await invoke(handler, invocation)
        .then((result) => JSON.stringify(result) ?? "null")
        .then(
          (response) => call("POST", `invocation/${requestId}/response`, response),
          (error) => report("Invoke Error", error),
        );
    }
  };

  main();
}
