import generateFixtures from "../generate-fixtures.js";

/** For the scripts that run outside vitest. */
export async function generateFixture() {
  process.env.FIXTURES ??= "hostile";
  await generateFixtures();
}
