function [prediction, outputs] = hijax_predict(model, numbers, texts)
%HIJAX_PREDICT Predict with a model that hijax exported as a .mat file.
%   prediction = HIJAX_PREDICT(load('model.mat'), numbers, texts)
%
%   numbers has a row for each sample and the columns named in model.numeric, with NaN for a
%   missing value. Those at the positions model.dated are dates: give them as days since 1970,
%   which is datenum(date) - 719529. texts is a cell array with the columns named in model.text,
%   with '' for a missing value; leave it out if there are none. For a classifier, prediction holds
%   the labels and outputs the probability of each of model.classes.

if nargin < 3, texts = cell(size(numbers, 1), 0); end
if isempty(model.numeric), numbers = zeros(size(texts, 1), 0); end
assert(size(numbers, 2) == numel(model.numeric), 'numbers needs a column for each of model.numeric.');
assert(size(texts, 2) == numel(model.text), 'texts needs a column for each of model.text.');
row = @(values) reshape(values, 1, []);

missing = isnan(numbers);
fill = repmat(row(model.fill), size(numbers, 1), 1);
numbers(missing) = fill(missing);
distance = (numbers(:, model.skewed) - row(model.origin)) ./ row(model.width);
cycles = sin(2 * pi * (numbers(:, model.cyclic) ./ row(model.period) + row(model.phase)));
weekdays = mod(floor(numbers(:, kron(row(model.weekly), ones(1, 7)))) + 3, 7);
weekdays = weekdays == mod(0:size(weekdays, 2) - 1, 7);
categories = false(size(numbers, 1), numel(model.category));
for column = 1:numel(model.text)
    cells = plain(texts(:, column), model.matching{column});
    for k = find(row(model.category_column) == column)
        categories(:, k) = strcmp(cells, plain({decoded(model.category_utf8{k})}, model.matching{column}));
    end
end
logarithms = sign(distance) .* log1p(abs(distance));
features = [numbers, logarithms, cycles, weekdays, missing(:, model.gappy), categories];
features = (features - row(model.centre)) ./ row(model.spread);

inside = min(max(features, row(model.low)), row(model.high));
outputs = (features - inside) * model.slopes;
for member = 1:numel(model.share)
    turns = inside(:, model.waved{member}) .* row(model.wave_frequency{member}) ...
        + row(model.wave_phase{member});
    offset = turns - round(turns);
    values = [inside, offset .* (8 - 16 * abs(offset))];
    layers = sum(~cellfun(@isempty, model.weights(:, member)));
    for layer = 1:layers
        values = values * model.weights{layer, member} + model.biases{layer, member};
        if layer < layers && strcmp(model.activation{member}, 'tanh')
            values = tanh(values);
        elseif layer < layers
            values = values ./ (1 + exp(-values));
        end
    end
    if ~isempty(model.classes)
        values = exp(values - max(values, [], 2));
        values = values ./ sum(values, 2);
    end
    outputs = outputs + model.share(member) * values;
end
outputs = max(outputs, row(model.floor));

prediction = outputs;
if ~isempty(model.classes)
    [~, best] = max(outputs, [], 2);
    prediction = reshape(cellfun(@decoded, model.classes_utf8(best), 'UniformOutput', false), [], 1);
end
end

function text = decoded(bytes)
text = '';
if ~isempty(bytes), text = native2unicode(reshape(uint8(bytes), 1, []), 'UTF-8'); end
end

function cells = plain(cells, matching)
% Text without the differences of spacing, or of case too, that the model overlooks.
cells(cellfun(@isempty, cells)) = {''};
if ~strcmp(matching, 'str')
    no_break_space = decoded([194 160]);
    cells = strtrim(regexprep(strrep(cells, no_break_space, ' '), '\s+', ' '));
end
if strcmp(matching, 'fold'), cells = cellfun(@lower, cells, 'UniformOutput', false); end
cells(cellfun(@isempty, cells)) = {''};
end
