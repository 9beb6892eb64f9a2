import { signIn } from "netgen/accounts";
import { useState } from "react";
import { Title, useAction } from "./parts.js";

export function SignIn({ onToken, onPractise }: { onToken(token: string): void; onPractise(): Promise<void> }) {
  const [isNew, setIsNew] = useState(false);
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const { isBusy, error, run } = useAction();
  return (
    <main className="card center">
      <Title />
      <p>Two teams, one dark cave. Bring the gems to your camp, and catch the thieves on your side.</p>
      <nav className="tabs">
        <button aria-pressed={!isNew} onClick={() => setIsNew(false)}>
          I have an account
        </button>
        <button aria-pressed={isNew} onClick={() => setIsNew(true)}>
          I am new
        </button>
      </nav>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          run(() => signIn({ name, password, isNew }).then(onToken));
        }}
      >
        <label>
          Name
          <input
            required
            maxLength={16}
            autoComplete="username"
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        </label>
        <label>
          Password
          <input
            required
            type="password"
            autoComplete={isNew ? "new-password" : "current-password"}
            value={password}
            onChange={(event) => setPassword(event.target.value)}
          />
        </label>
        {error && <p role="alert">{error}</p>}
        <button className="primary" disabled={isBusy}>
          {isNew ? "Create account" : "Sign in"}
        </button>
      </form>
      <button className="quiet" onClick={() => run(onPractise)}>
        Practice without an account
      </button>
    </main>
  );
}
