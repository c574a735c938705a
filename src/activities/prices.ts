import type { LanguageModelV4 } from '@ai-sdk/provider';
import { calcPrice, type ModelPrice, type PriceCalculation } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { Catalog } from '../agents/catalog.ts';
import type { AgentDefinition } from '../agents/definitions.ts';
import { SubagentsError } from '../core/errors.ts';
import type { PriceTiers, Tariff, Unit } from '../core/usage.ts';

// Some prices change with the date or the hour.
const listings = new LRUCache<string, { found: PriceCalculation | null }>({ max: 1_000, ttl: 60_000 });

/** A host that the table does not know is priced as the model's maker would. */
function listingOf({ provider, modelId }: LanguageModelV4): PriceCalculation | null {
  const key = `${provider} ${modelId}`;
  const known = listings.get(key) ?? {
    found: calcPrice({}, modelId, { providerId: provider.split('.')[0] }) ?? calcPrice({}, modelId),
  };
  if (!listings.has(key)) listings.set(key, known);
  return known.found;
}

export function contextWindowOf(model: LanguageModelV4): number | undefined {
  return listingOf(model)?.model.context_window;
}

function tiersOf(price: ModelPrice, longCache: boolean): PriceTiers | undefined {
  const at = (key: string, above: number): number | undefined => {
    const rate = price[key];
    return typeof rate === 'object'
      ? (rate.tiers.findLast((tier) => tier.start <= above)?.price ?? rate.base)
      : rate;
  };
  if (price.input_mtok === undefined) return undefined;
  const starts = Object.values(price).flatMap((rate) =>
    typeof rate === 'object' ? rate.tiers.map((tier) => tier.start) : [],
  );
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((above) => {
      const input = at('input_mtok', above) ?? 0;
      const cacheWrite =
        (longCache ? at('cache_write_1h_mtok', above) : undefined) ?? at('cache_write_mtok', above) ?? input;
      return {
        above,
        rates: {
          input,
          cachedInput: at('cache_read_mtok', above) ?? input,
          cacheWrite,
          output: at('output_mtok', above) ?? 0,
        },
      };
    });
}

function pricesOf(
  { config }: Catalog,
  agent: AgentDefinition,
  model: LanguageModelV4,
): PriceTiers | undefined {
  const given =
    config.prices && Object.hasOwn(config.prices, model.modelId) ? config.prices[model.modelId] : undefined;
  if (given) {
    const { input, output, cachedInput = input, cacheWrite = input } = given;
    return [{ above: 0, rates: { input, cachedInput, cacheWrite, output } }];
  }
  const listing = listingOf(model);
  const cacheControl = agent.providerOptions?.anthropic?.cacheControl as { ttl?: string } | undefined;
  return listing ? tiersOf(listing.model_price, cacheControl?.ttl === '1h') : undefined;
}

export function tariffOf(
  catalog: Catalog,
  agent: AgentDefinition,
  model: LanguageModelV4,
  unit: Unit,
): Tariff {
  return { unit, weights: catalog.limits.weights, prices: pricesOf(catalog, agent, model) };
}

export function requirePrice({ prices }: Tariff, { modelId }: LanguageModelV4): void {
  if (prices) return;
  const fix = 'Add it to `prices` in the config, or give the budget in tokens.';
  throw new SubagentsError(
    'invalid_config',
    `A budget in dollars needs a price, and none is known for the model "${modelId}". ${fix}`,
  );
}
